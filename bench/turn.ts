import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { type Answer, type Order, writeOrder } from './model.ts';

export interface Turn {
  answer: Answer;
  reply: string;
  /** By `performance.now()`. */
  firstTokenAt: number;
  firstTokenMs: number;
}

/** A conversation with Roost or with Hermes itself. It resolves when the turn has ended. */
export type Send = (text: string, onText: (text: string) => void) => Promise<void>;

/** One message, with a check that the reply is the answer to it. */
export async function ask(send: Send, order: Omit<Order, 'nonce'> = {}): Promise<Turn> {
  const nonce = randomBytes(6).toString('hex');
  const started = performance.now();
  let firstTokenAt = 0;
  let reply = '';
  await send(writeOrder({ nonce, ...order }), (text) => {
    firstTokenAt ||= performance.now();
    reply += text;
  });
  assert(reply.includes(nonce), `The reply is not the answer: ${reply.slice(0, 500)}`);
  return { answer: JSON.parse(reply) as Answer, reply, firstTokenAt, firstTokenMs: firstTokenAt - started };
}

/** Runs a command in the bot's own terminal, and gives its output. */
export async function inTerminal(send: Send, command: string): Promise<string> {
  const { answer } = await ask(send, { call: { name: 'terminal', input: { command } } });
  const result = JSON.parse(answer.output ?? '{}') as { output: string; exit_code: number };
  assert.equal(result.exit_code, 0, answer.output);
  return result.output;
}
