// Discord's gateway: hello, identify, heartbeats, and resuming with a replay of what was missed.
import { randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';

const [DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID_SESSION, HELLO, HEARTBEAT_ACK] = [
  0, 1, 2, 6, 7, 9, 10, 11,
];
const MESSAGE_CONTENT = 1 << 15;
const GUILD_MESSAGES = 1 << 9;
const DIRECT_MESSAGES = 1 << 12;

interface Session {
  intents: number;
  events: object[];
  socket?: WebSocket;
}

interface Application {
  accepts(token: string): boolean;
  mayReadContent(): boolean;
  ready(): object;
}

const send = (socket: WebSocket | undefined, payload: object) => socket?.send(JSON.stringify(payload));

export class DiscordGateway {
  heartbeatIntervalMs = 41_250;
  readonly counts = { identifies: 0, resumes: 0, heartbeats: 0 };
  private readonly sessions = new Map<string, Session>();
  private readonly application: Application;

  constructor(application: Application) {
    this.application = application;
  }

  /** After this a client cannot resume, and what it missed is only in the channels' history. */
  expireSessions() {
    this.sessions.clear();
  }

  requestReconnect() {
    for (const { socket } of this.sessions.values()) send(socket, { op: RECONNECT, d: null });
  }

  broadcast(type: string, data: any) {
    const intent = data.guild_id ? GUILD_MESSAGES : DIRECT_MESSAGES;
    for (const session of this.sessions.values()) {
      if (type !== 'MESSAGE_CREATE' || session.intents & intent) this.dispatch(session, type, data);
    }
  }

  accept(socket: WebSocket) {
    let id = '';
    socket.on('close', (code) => {
      if (code === 1000 || code === 1001) this.sessions.delete(id);
    });
    socket.on('message', (data: Buffer) => {
      const { op, d } = JSON.parse(data.toString());
      if (op === HEARTBEAT) {
        this.counts.heartbeats++;
        return send(socket, { op: HEARTBEAT_ACK });
      }
      if (op !== IDENTIFY && op !== RESUME) return socket.close(id ? 4001 : 4003);
      if (id) return socket.close(4005);
      if (!this.application.accepts(d.token)) return socket.close(4004);
      id = op === IDENTIFY ? this.identify(socket, d.intents) : this.resume(socket, d.session_id, d.seq);
    });
    send(socket, { op: HELLO, d: { heartbeat_interval: this.heartbeatIntervalMs } });
  }

  private identify(socket: WebSocket, intents: number) {
    this.counts.identifies++;
    if (intents & MESSAGE_CONTENT && !this.application.mayReadContent()) {
      socket.close(4014);
      return '';
    }
    const id = randomUUID();
    const session = { intents, events: [], socket };
    this.sessions.set(id, session);
    this.dispatch(session, 'READY', { v: 10, session_id: id, guilds: [], ...this.application.ready() });
    return id;
  }

  private resume(socket: WebSocket, id: string, sequence: number) {
    const session = this.sessions.get(id);
    if (!session) {
      send(socket, { op: INVALID_SESSION, d: false });
      return '';
    }
    this.counts.resumes++;
    session.socket?.terminate();
    session.socket = socket;
    for (const event of session.events.slice(sequence)) send(socket, event);
    this.dispatch(session, 'RESUMED', {});
    return id;
  }

  private dispatch(session: Session, t: string, d: object) {
    const event = { op: DISPATCH, t, d, s: session.events.length + 1 };
    if (t !== 'RESUMED') session.events.push(event);
    send(session.socket, t === 'RESUMED' ? { ...event, s: session.events.length } : event);
  }
}
