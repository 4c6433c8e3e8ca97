import { applyDecorators, Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { McpScope } from '#contracts/bridge';
import { Id } from '#contracts/common';
import { notFound, RoostError } from '#errors';
import { Public } from '#http';
import { readLimited } from '#net';
import { Addresses } from '../server/addresses.ts';
import { ClientRegistry } from './client-registry.ts';
import { TokenExchange } from './token-exchange.ts';

const BASE = 'api/mcp-auth';
const MAX_FORM_BYTES = 16 * 1024;

const standard = (rfc: number, status: number): MethodDecorator =>
  ApiResponse({ status, description: `As in RFC ${rfc}.`, schema: { type: 'object' } });
/** It includes the RFC's own shape for errors. */
const Standard = (rfc: number, status = 200): MethodDecorator =>
  applyDecorators(standard(rfc, status), standard(rfc, 400));

/** The authorisation server for MCP clients. */
@Controller()
export class OAuthController {
  constructor(
    private readonly addresses: Addresses,
    private readonly registry: ClientRegistry,
    private readonly tokens: TokenExchange,
  ) {}

  /** The same for any id, so it does not tell which bots exist. */
  @Get('.well-known/oauth-protected-resource/api/mcp/:bot')
  @Public()
  @Standard(9728)
  resourceMetadata(@Param('bot') bot: string): object {
    if (!Id.safeParse(bot).success) throw notFound('address');
    return {
      resource: this.addresses.serverOf(bot),
      resource_name: 'A Roost bot',
      authorization_servers: [this.addresses.issuer],
      scopes_supported: McpScope.options,
      bearer_methods_supported: ['header'],
    };
  }

  @Get('.well-known/oauth-authorization-server')
  @Public()
  @Standard(8414)
  serverMetadata(): object {
    const { issuer } = this.addresses;
    return {
      issuer,
      authorization_endpoint: `${issuer}/${BASE}/authorize`,
      token_endpoint: `${issuer}/${BASE}/token`,
      registration_endpoint: `${issuer}/${BASE}/register`,
      revocation_endpoint: `${issuer}/${BASE}/revoke`,
      scopes_supported: McpScope.options,
      response_types_supported: ['code'],
      grant_types_supported: ['authorization_code', 'refresh_token'],
      code_challenge_methods_supported: ['S256'],
      token_endpoint_auth_methods_supported: ['none'],
      revocation_endpoint_auth_methods_supported: ['none'],
      client_id_metadata_document_supported: true,
      authorization_response_iss_parameter_supported: true,
    };
  }

  /** The request travels in the fragment, encoded, where the workspace's router leaves it as it is. */
  @Get(`${BASE}/authorize`)
  @Public()
  @ApiResponse({ status: 302, description: 'To the consent page.' })
  authorize(@Req() request: Request, @Res() response: Response): void {
    const { search } = new URL(request.url, this.addresses.issuer);
    response.redirect(`/consent#${Buffer.from(search).toString('base64url')}`);
  }

  @Post(`${BASE}/register`)
  @Public()
  @Standard(7591, 201)
  register(@Req() request: Request, @Res() response: Response): Promise<void> {
    return answer(response, 201, () => this.registry.register(request.body));
  }

  @Post(`${BASE}/token`)
  @Public()
  @Standard(6749)
  token(@Req() request: Request, @Res() response: Response): Promise<void> {
    return answer(response, 200, async () => this.tokens.exchange(await formOf(request)));
  }

  @Post(`${BASE}/revoke`)
  @Public()
  @Standard(7009)
  revoke(@Req() request: Request, @Res() response: Response): Promise<void> {
    return answer(response, 200, async () => this.tokens.revoke(await formOf(request)));
  }
}

async function formOf(request: Request): Promise<URLSearchParams> {
  return new URLSearchParams((await readLimited(request, MAX_FORM_BYTES)).toString());
}

/** OAuth has its own shape for errors. */
async function answer(response: Response, status: number, work: () => unknown): Promise<void> {
  try {
    const body = (await work()) ?? {};
    response.status(status).json(body);
  } catch (error) {
    if (!(error instanceof RoostError) || error.kind !== 'invalid') throw error;
    response.status(400).json({ error: error.code, error_description: `${error.message} ${error.fix}` });
  }
}
