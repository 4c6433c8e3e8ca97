import { Controller, Delete, Get, Param, Post, Req, Res } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Id } from '#contracts/common';
import { forbidden, notFound } from '#errors';
import { Public, ReturnsStream } from '#http';
import { accessEnded, type Seat, Seats } from '../clients/seats.ts';
import { Addresses, isLoopback } from './addresses.ts';
import { Exchanges } from './exchanges.ts';

/** A bot's MCP server. It takes an MCP client's token, and no other credential. */
@Controller('api/mcp/:bot')
export class McpController {
  constructor(
    private readonly seats: Seats,
    private readonly exchanges: Exchanges,
    private readonly addresses: Addresses,
  ) {}

  @Post()
  @Public()
  @ReturnsStream('text/event-stream', 'MCP over Streamable HTTP. See docs/mcp-server.md.')
  async post(@Param('bot') bot: string, @Req() request: Request, @Res() response: Response): Promise<void> {
    await this.exchanges.serve(await this.admit(bot, request, response), request, response);
  }

  @Get()
  @Public()
  @ReturnsStream('application/json', 'Only the sign-in challenge: there is no standing stream.')
  get(@Param('bot') bot: string, @Req() request: Request, @Res() response: Response): Promise<void> {
    return this.refuseMethod(bot, request, response);
  }

  @Delete()
  @Public()
  @ReturnsStream('application/json', 'Only the sign-in challenge: a session holds nothing to end.')
  delete(@Param('bot') bot: string, @Req() request: Request, @Res() response: Response): Promise<void> {
    return this.refuseMethod(bot, request, response);
  }

  private async refuseMethod(bot: string, request: Request, response: Response): Promise<void> {
    await this.admit(bot, request, response);
    response.status(405).set('allow', 'POST').end();
  }

  private async admit(bot: string, { headers }: Request, response: Response): Promise<Seat> {
    if (!Id.safeParse(bot).success) throw notFound('address');
    if (headers.origin !== undefined && !this.isKnownOrigin(URL.parse(headers.origin)))
      throw forbidden(
        'foreign_origin',
        "Another site's pages cannot call this server.",
        'Use an MCP client.',
      );
    const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    const seat = token && (await this.seats.find(bot, token));
    if (seat) return seat;
    const problem = token ? 'error="invalid_token", ' : '';
    response.set(
      'www-authenticate',
      `Bearer ${problem}resource_metadata="${this.addresses.metadataOf(bot)}"`,
    );
    throw accessEnded();
  }

  private isKnownOrigin(origin: URL | null): boolean {
    return origin !== null && (origin.origin === this.addresses.issuer || isLoopback(origin));
  }
}
