import type { ConnectionError } from '../connection-error.ts';
import { isObject, type JsonObject } from '../json.ts';
import type { Ports } from '../ports.ts';
import type { Redactor } from '../redactor.ts';

export type RequestId = string | number;

export interface RpcError {
  code: number;
  message: string;
  data?: unknown;
}

export interface Message {
  jsonrpc: '2.0';
  id?: RequestId | null;
  method?: string;
  params?: JsonObject;
  result?: unknown;
  error?: RpcError;
}

/** One message on its way. It stands in for an AbortController, which costs too much to make for every call. */
export interface Flight {
  /** Set by the wire once any of the message may have left this process. */
  sent?: boolean;
  /** Set by `abandon`. */
  abandoned?: boolean;
  /** Set by a wire that has a stream for each request. */
  hangUp?: () => void;
  headers?: Record<string, string>;
}

export function abandon(flight: Flight): void {
  flight.abandoned = true;
  flight.hangUp?.();
}

export interface WireContext {
  ports: Ports;
  redactor: Redactor;
  /** `during` is the request on whose stream the message came. */
  onMessage(message: Message, during?: RequestId): void;
  /** Nothing more will arrive. */
  onLost(error: ConnectionError): void;
  /** A new session is needed, though running requests may still be answered. */
  onStale(error: ConnectionError): void;
  /** Notifications may have been missed. */
  onGap(): void;
}

/** Carries JSON-RPC messages to one server. It fails only with `ConnectionError`. */
export interface Wire {
  start(): Promise<void>;
  send(message: Message, flight: Flight): Promise<void> | undefined;
  close(): Promise<void>;
  setProtocolVersion?(version: string): void;
  /** Starts receiving the messages that belong to no request. */
  watch?(): void;
  /** What the server printed that was not MCP. */
  noise?(): string[];
}

/** The messages in a parsed frame, which older servers may send as a batch. */
export function messagesIn(frame: unknown): Message[] {
  if (Array.isArray(frame)) return frame.filter(isMessage);
  return isMessage(frame) ? [frame] : [];
}

function isMessage(value: unknown): value is Message {
  return isObject(value) && value.jsonrpc === '2.0';
}
