import { Agent as HttpAgent } from 'node:http';
import type { Socket } from 'node:net';
import { callbackify } from 'node:util';
import { Agent, type buildConnector, type Dispatcher } from 'undici';
import { Guard } from '#net';
import { notConnected } from './chat-error.ts';
import type { Network } from './types.ts';

type Target = Pick<URL, 'protocol' | 'hostname' | 'port'>;

/** The platforms' libraries each take a network in another form. All of them end in `connect`. */
export class Transport {
  private readonly pool = this.dispatcher();

  constructor(private readonly network: Network) {}

  /** Whatever goes wrong here, at a proxy too, happens before a request is written. */
  async connect({ protocol, hostname, port }: Target): Promise<Socket> {
    try {
      return await (/^(https|wss):$/.test(protocol)
        ? this.network.connectTls(hostname, Number(port) || 443)
        : this.network.connect(hostname, Number(port) || 80));
    } catch (error) {
      throw notConnected(error);
    }
  }

  readonly fetch = (url: string | URL, init?: object): Promise<Response> =>
    fetch(url, { ...init, dispatcher: this.pool } as unknown as RequestInit);

  dispatcher(onSocket?: (socket: Socket) => void): Dispatcher {
    const open = async (target: Target): Promise<Socket> => {
      const socket = await this.connect(target);
      onSocket?.(socket);
      return socket;
    };
    return new Agent({ connect: callbackify(open) as unknown as buildConnector.connector });
  }

  /** For requests to one origin. Idle connections are dropped before a server is likely to. */
  agent(origin: string): HttpAgent {
    const target = new URL(origin);
    const agent = new HttpAgent({ keepAlive: true, timeout: 4000 });
    return Object.assign(agent, {
      protocol: target.protocol,
      defaultPort: target.protocol === 'https:' ? 443 : 80,
      createConnection: callbackify((_options: unknown) => this.connect(target)),
    });
  }
}

const transports = new WeakMap<Network, Transport>();
const direct = new Guard({ allowPrivate: true });

/** Accounts on one network share its connections. */
export function transportOf(network: Network = direct): Transport {
  const transport = transports.get(network) ?? new Transport(network);
  transports.set(network, transport);
  return transport;
}
