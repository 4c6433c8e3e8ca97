import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { notFound, RoostError, STATUS_OF_KIND } from '#errors';
import { type Caller, explainToBot, type HelperRoute, helperRoutes, readJson, sendJson } from '#helper';
import { isTurnRequest } from '#hermes';
import { Extends, Log } from '#platform';
import { MAX_CALL_MS, Meter } from '#usage';
import { type Outgoing, prepareRequest } from './chat-request.ts';
import type { Model } from './model.ts';
import { ModelFailure } from './model-failure.ts';
import { ModelStore } from './model-store.ts';
import { chargeFor, usedBy } from './pricing.ts';
import { ProviderClient } from './provider-client.ts';
import { cutShort, Reply } from './reply.ts';
import { retryWait } from './retry.ts';

const MAX_REQUEST_MEGABYTES = 32;
/** An event costs Hermes about 0.7 ms, so this keeps a worker's streams to a third of a core between them. */
const PAUSE_MS_PER_STREAM = 2;
const MAX_PAUSE_MS = 250;
const HUNG_UP = new Error('The bot hung up.');

interface Call {
  caller: Caller;
  model: Model;
  outgoing: Outgoing;
  response: ServerResponse;
  signal: AbortSignal;
}

/** The bot's model, as an OpenAI-compatible endpoint that needs no key and offers no choice. */
@Extends(helperRoutes)
export class ModelRoute implements HelperRoute {
  readonly prefix = '/v1/';
  private streaming = 0;

  constructor(
    private readonly models: ModelStore,
    private readonly client: ProviderClient,
    private readonly meter: Meter,
    private readonly log: Log,
  ) {}

  async handle(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const route = `${request.method} ${request.url}`;
    if (route === 'POST /v1/chat/completions') return this.chat(caller, request, response);
    if (route !== 'GET /v1/models') throw notFound('address');
    const { name, contextLength } = await this.models.of(caller.bot);
    sendJson(response, 200, {
      object: 'list',
      data: [{ id: name, object: 'model', context_length: contextLength }],
    });
  }

  private async chat(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const turn = isTurnRequest(request.headers) ? caller.run : undefined;
    const signal = stopSignal(caller, response);
    if (turn) turn.modelFailure = undefined;
    try {
      const asked = await readJson(request, MAX_REQUEST_MEGABYTES);
      const model = await this.models.of(caller.bot);
      response.end(
        await this.persist({ caller, model, outgoing: prepareRequest(model, asked), response, signal }),
      );
    } catch (error) {
      if (signal.aborted) return void response.destroy();
      const failure = explainToBot(error, caller, this.log);
      if (turn) turn.modelFailure = failure;
      this.log.warn('a model call failed', {
        botId: caller.bot.botId,
        runId: caller.latestRun?.id,
        code: failure.code,
      });
      sendFailure(response, failure);
    }
  }

  /** Tries again only while the bot has been sent nothing. */
  private async persist(call: Call): Promise<string> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.attempt(call);
      } catch (error) {
        const wait = call.response.headersSent ? undefined : retryWait(error, attempt);
        if (wait === undefined) throw error;
        await delay(wait, undefined, { signal: call.signal });
      }
    }
  }

  /** Returns the last of the response, which is sent once the call is in the ledger. */
  private async attempt({ caller, model, outgoing, response, signal }: Call): Promise<string> {
    signal.throwIfAborted();
    const settle = await this.meter.reserve(caller, chargeFor(model, outgoing));
    const reply = new Reply(model);
    try {
      const body = await this.client.complete(model, outgoing, signal);
      reply.billable = true;
      if (!outgoing.request.stream) {
        response.setHeader('content-type', 'application/json');
        return await reply.readWhole(body);
      }
      await this.relay(reply, body, response, signal);
      return 'data: [DONE]\n\n';
    } catch (error) {
      // A refusal costs nothing, even inside a 200. Hanging up on the provider does not undo its work.
      if (error instanceof ModelFailure) reply.billable = reply.outputBytes > 0;
      else reply.billable ||= signal.aborted;
      reply.abandoned = signal.reason === HUNG_UP;
      throw error instanceof RoostError ? error : cutShort();
    } finally {
      await settle(usedBy(model, outgoing, reply));
    }
  }

  /** The first words go at once. After them, the more replies are under way, the more text gathers between reads. */
  private async relay(
    reply: Reply,
    body: AsyncIterable<Uint8Array>,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    response.setHeader('content-type', 'text/event-stream');
    this.streaming += 1;
    try {
      await reply.readStream(body, async (events) => {
        if (!response.write(events)) await once(response, 'drain', { signal });
        const pauseMs = Math.min((this.streaming - 1) * PAUSE_MS_PER_STREAM, MAX_PAUSE_MS);
        if (pauseMs > 0 && reply.outputBytes > 0 && !reply.finished)
          await delay(pauseMs, undefined, { signal });
      });
    } finally {
      this.streaming -= 1;
    }
  }
}

/** Aborts when the bot hangs up, or its run is stopped. A memory review may outlive a run that simply ends. */
function stopSignal({ bot, run }: Caller, response: ServerResponse): AbortSignal {
  const stopped = new AbortController();
  const stop = (): void => stopped.abort();
  const stopWithRun = (): void => (run?.wasStopped ? stop() : undefined);
  bot.signal.addEventListener('abort', stop);
  run?.signal.addEventListener('abort', stopWithRun);
  stopWithRun();
  const deadline = setTimeout(stop, MAX_CALL_MS);
  response.once('close', () => {
    clearTimeout(deadline);
    bot.signal.removeEventListener('abort', stop);
    run?.signal.removeEventListener('abort', stopWithRun);
    if (!response.writableEnded) stopped.abort(HUNG_UP);
  });
  return stopped.signal;
}

function sendFailure(response: ServerResponse, failure: RoostError): void {
  const { status, words } =
    failure instanceof ModelFailure ? failure.upstream : { status: STATUS_OF_KIND[failure.kind], words: '' };
  const body = JSON.stringify({
    error: { code: failure.code, message: words || `${failure.message} ${failure.fix}` },
  });
  if (response.headersSent) return void response.end(`data: ${body}\n\n`);
  // The retries have been made, and the rest of the request may be unread.
  response.setHeader('x-should-retry', 'false').setHeader('connection', 'close');
  sendJson(
    response,
    failure.code === 'model_context_full' && status !== 413 ? 400 : Math.max(status, 400),
    body,
  );
}
