import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { notFound, RoostError, STATUS_OF_KIND, unavailable } from '#errors';
import { createForwardProxy, Guard, type Tunnel } from '#net';
import { extensionPoint, Extensions, Log } from '#platform';
import type { Caller } from './caller.ts';
import { sendJson } from './json.ts';

/** Something that a sandbox can ask for. Assume that the agent is hostile and calls it from a shell. */
export interface HelperRoute {
  /** Such as `/v1/`. */
  readonly prefix: string;
  /** A thrown RoostError becomes `{ error: { code, message } }`. */
  handle(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void>;
}

/** Throws a RoostError to keep a sandbox from a host. Private addresses are refused whatever it says. */
export interface NetworkGate {
  check(caller: Caller, host: string, port: number, tunnel: Tunnel): Promise<void>;
}

export const helperRoutes = extensionPoint<HelperRoute>();
export const networkGates = extensionPoint<NetworkGate>();

export interface HelperSocket {
  listen(path: string): Promise<void>;
  close(): void;
}

const MAX_CONNECTIONS = 256;

/** The other end of each sandbox's one socket: the model, tools and the internet. No Nest pipeline runs here. */
@Injectable()
export class Helper {
  constructor(
    private readonly guard: Guard,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  socketFor(caller: Caller): HelperSocket {
    const proxy = createForwardProxy({
      guard: this.guard,
      authorize: (host, port, tunnel) => this.authorize(caller, host, port, tunnel),
    });
    const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      if (request.url?.startsWith('/')) void this.route(caller, request, response);
      else proxy.handleRequest(request, response);
    });
    server.on('connect', proxy.handleConnect);
    server.maxConnections = MAX_CONNECTIONS;
    return {
      async listen(path) {
        await once(server.listen(path), 'listening');
      },
      close: () => server.close().closeAllConnections(),
    };
  }

  private async authorize(caller: Caller, host: string, port: number, tunnel: Tunnel): Promise<void> {
    caller.bot.requireActive();
    this.log.debug('a sandbox asks for a host', { botId: caller.bot.botId, host, port });
    for (const gate of this.extensions.of(networkGates)) await gate.check(caller, host, port, tunnel);
  }

  private async route(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      caller.bot.requireActive();
      const route = this.extensions.of(helperRoutes).find(({ prefix }) => request.url?.startsWith(prefix));
      if (!route) throw notFound('address');
      await route.handle(caller, request, response);
    } catch (thrown) {
      if (response.destroyed) return;
      const { kind, code, message, fix } = explainToBot(thrown, caller, this.log);
      if (response.headersSent) return void response.destroy();
      // The rest of the request may be unread.
      response.setHeader('connection', 'close');
      sendJson(response, STATUS_OF_KIND[kind], { error: { code, message: `${message} ${fix}` } });
    }
  }
}

/** An unexpected error may hold anything, so it goes to the log and the bot learns only that there was one. */
export function explainToBot(error: unknown, caller: Caller, log: Log): RoostError {
  if (error instanceof RoostError) return error;
  log.error('the helper failed', { botId: caller.bot.botId, runId: caller.latestRun?.id, error });
  return unavailable('helper_failed', 'Roost could not complete this.', 'Try again later.');
}
