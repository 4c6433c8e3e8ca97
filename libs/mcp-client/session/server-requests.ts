import { ConnectionError } from '../connection-error.ts';
import { RPC_CODES } from '../protocol.ts';
import type { Message, RequestId, Wire } from '../transport/wire.ts';
import { answerQuestion, type QuestionOptions } from './questions.ts';
import type { Requests } from './requests.ts';

type Reply = Pick<Message, 'result' | 'error'>;

/** Answers the requests that a server makes of its client, as it may in the protocols before the stateless one. */
export class ServerRequests {
  private readonly open = new Map<unknown, AbortController>();

  constructor(
    private readonly wire: Wire,
    private readonly calls: Requests,
    private readonly options: QuestionOptions,
  ) {}

  /** `during` is the call on whose stream it came. Rejects only if the answer cannot be sent. */
  async answer(request: Message, during: RequestId | undefined): Promise<void> {
    const { id } = request;
    const withdrawn = new AbortController();
    this.withdraw(id);
    this.open.set(id, withdrawn);
    const reply = await this.replyTo(request, during, withdrawn.signal).catch(explain);
    if (withdrawn.signal.aborted) return;
    this.open.delete(id);
    await this.wire.send({ jsonrpc: '2.0', id, ...reply }, {});
  }

  withdraw(id: unknown): void {
    this.open.get(id)?.abort();
    this.open.delete(id);
  }

  withdrawAll(): void {
    for (const id of this.open.keys()) this.withdraw(id);
  }

  private async replyTo(
    request: Message,
    during: RequestId | undefined,
    signal: AbortSignal,
  ): Promise<Reply> {
    const { options } = this;
    if (request.method === 'ping') return { result: {} };
    if (request.method === 'sampling/createMessage' && options.onSample)
      return { result: await answerQuestion(request, undefined, options, signal) };
    if (request.method !== 'elicitation/create' || !options.elicitation)
      return { error: { code: RPC_CODES.methodNotFound, message: 'Method not found' } };

    const call = this.calls.askedDuring(during);
    if (!call) return { result: { action: 'decline' } };
    call.ended ??= new AbortController();
    const either = AbortSignal.any([signal, call.ended.signal]);
    return { result: await answerQuestion(request, call.options.onElicit, options, either) };
  }
}

/** A handler's own error is not the server's business. */
function explain(error: unknown): Reply {
  return error instanceof ConnectionError && error.code === 'bad_reply'
    ? { error: { code: RPC_CODES.invalidParams, message: 'Invalid params' } }
    : { error: { code: RPC_CODES.internalError, message: 'The client could not answer.' } };
}
