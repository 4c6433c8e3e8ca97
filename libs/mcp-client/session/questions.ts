// What a server may ask of its client in the middle of a call.
import type {
  ClientCapabilities,
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitRequestParams,
  ElicitResult,
} from '@modelcontextprotocol/client';
import { badReply, cancelled, ConnectionError } from '../connection-error.ts';
import { isObject, type JsonObject } from '../json.ts';
import { LIMITS } from '../limits.ts';
import { pause, unlessAborted } from '../timing.ts';
import { type Answer, callTimeout, type ElicitHandler, type RequestOptions } from './requests.ts';

export type SampleHandler = (
  request: CreateMessageRequestParams,
  signal: AbortSignal,
) => Promise<CreateMessageResult>;

export interface QuestionOptions {
  /** Tells servers that they may ask the user questions. Each goes to its call's `onElicit`, or is declined. */
  elicitation?: boolean;
  /** Lets servers use a model. Without it, sampling is refused. */
  onSample?: SampleHandler;
}

const POLL_MS = 250;

export function capabilitiesOf(options: QuestionOptions): ClientCapabilities {
  return {
    ...(options.elicitation && { elicitation: { form: {}, url: {} } }),
    ...(options.onSample && { sampling: {} }),
  };
}

async function elicit(
  request: ElicitRequestParams,
  handler: ElicitHandler | undefined,
  signal: AbortSignal,
): Promise<ElicitResult> {
  if (!handler) return { action: 'decline' };
  const result = await handler(request, signal);
  if (result.action !== 'accept' || request.mode === 'url') return result;
  const defaults = Object.entries(request.requestedSchema.properties).flatMap(([name, field]) =>
    field.default === undefined ? [] : [[name, field.default] as const],
  );
  return { ...result, content: { ...Object.fromEntries(defaults), ...result.content } };
}

/** The SDK, which checks the question's form, is loaded only when a server asks one. */
export async function answerQuestion(
  question: unknown,
  onElicit: ElicitHandler | undefined,
  options: QuestionOptions,
  signal: AbortSignal,
): Promise<unknown> {
  const { isSpecType } = await import('@modelcontextprotocol/client');
  signal.throwIfAborted();
  const { method, params } = isObject(question) ? question : ({} as JsonObject);
  // The stateless protocol dropped the id of a URL elicitation, which the shared type still requires.
  const elicitation = isObject(params) && params.mode === 'url' ? { elicitationId: '', ...params } : params;
  if (method === 'elicitation/create' && isSpecType.ElicitRequestParams(elicitation)) {
    return elicit(elicitation as ElicitRequestParams, onElicit, signal);
  }
  if (
    method === 'sampling/createMessage' &&
    options.onSample &&
    isSpecType.CreateMessageRequestParams(params)
  ) {
    return options.onSample(params as CreateMessageRequestParams, signal);
  }
  if (method === 'roots/list') return { roots: [] };
  throw badReply('asked for something that this client does not offer, such as sampling');
}

/** In the stateless protocol a question comes as a result, and the request is made again with the answers. */
export async function answerUntilComplete(
  first: JsonObject,
  resend: (additions: JsonObject, options: RequestOptions) => Promise<Answer>,
  call: RequestOptions,
  options: QuestionOptions,
  closing: AbortSignal,
): Promise<Answer> {
  const ended = new AbortController();
  const timer = setTimeout(() => ended.abort(callTimeout(call.timeoutMs)), call.timeoutMs);
  const signal = AbortSignal.any([ended.signal, closing, ...(call.signal ? [call.signal] : [])]);
  try {
    let result = first;
    for (let round = 0; round < LIMITS.inputRounds; round++) {
      const inputResponses: [string, unknown][] = [];
      for (const [key, question] of Object.entries(
        isObject(result.inputRequests) ? result.inputRequests : {},
      )) {
        inputResponses.push([
          key,
          await unlessAborted(answerQuestion(question, call.onElicit, options, signal), signal),
        ]);
      }
      if (inputResponses.length === 0) await pause(POLL_MS, signal);
      const additions = {
        inputResponses: inputResponses.length > 0 ? Object.fromEntries(inputResponses) : undefined,
        requestState: result.requestState,
      };
      const answer = await resend(additions, { ...call, signal });
      if (answer.result?.resultType !== 'input_required') return answer;
      result = answer.result;
    }
    throw badReply(`asked for more input ${LIMITS.inputRounds} times in one call`);
  } catch (error) {
    const cause: unknown = signal.aborted ? signal.reason : error;
    const failure =
      cause instanceof ConnectionError
        ? cause
        : signal.aborted
          ? cancelled()
          : badReply('got no answer to its question');
    // The first round reached the tool, which may have done part of its work.
    throw failure.with({ outcome: 'unknown' });
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}
