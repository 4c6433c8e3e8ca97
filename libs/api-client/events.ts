import { EventSourceParserStream } from 'eventsource-parser/stream';
import { RoostError } from '#errors';

const RECONNECT_MS = 500;
const MAX_RECONNECT_MS = 5000;

/**
 * Follows a stream of server-sent events until `signal` aborts or the server refuses it, reconnecting as needed.
 * `open` is a GET with `parseAs: 'stream'`. Streams start with a snapshot, so a reconnection loses nothing.
 */
export async function* readEvents<Event>(
  open: (signal: AbortSignal) => Promise<{ response: Response }>,
  signal?: AbortSignal,
): AsyncGenerator<Event> {
  const left = new AbortController();
  const ended = signal ? AbortSignal.any([signal, left.signal]) : left.signal;
  let wait = RECONNECT_MS;
  let reader: ReadableStreamDefaultReader<{ data: string }> | undefined;
  // Node's fetch no longer hears the signal once its Request has been collected, and the socket would stay open.
  ended.addEventListener('abort', () => void reader?.cancel().catch(() => {}));
  try {
    while (!ended.aborted) {
      try {
        const { response } = await open(ended);
        const events = response.body
          ?.pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream());
        reader = events?.getReader();
        for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
          wait = RECONNECT_MS;
          yield JSON.parse(next.value.data) as Event;
        }
      } catch (error) {
        if (error instanceof RoostError && error.kind !== 'unavailable') throw error;
      }
      if (!ended.aborted) await new Promise((resolve) => setTimeout(resolve, wait));
      wait = Math.min(wait * 2, MAX_RECONNECT_MS);
    }
  } finally {
    left.abort();
  }
}
