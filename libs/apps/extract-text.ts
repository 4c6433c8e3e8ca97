import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { HtmlToTextOptions } from 'html-to-text';
import pLimit from 'p-limit';

const EXTRACT_MS = 30_000;
const fewAtOnce = pLimit(2);

const FROM_PDF = `async ({ extractText, getDocumentProxy }, bytes) => {
  const document = await getDocumentProxy(bytes, { isEvalSupported: false, verbosity: 0 });
  return (await extractText(document)).text.join('\\n\\n');
}`;
const FROM_HTML = 'async ({ convert }, { html, options }) => convert(html, options)';
const HTML_OPTIONS: HtmlToTextOptions = {
  wordwrap: false,
  selectors: [
    { selector: 'img', format: 'skip' },
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
    { selector: 'tr', format: 'block' },
    { selector: 'td', format: 'inlineSurround', options: { suffix: ' ' } },
  ],
};

/** Undefined for a scanned, locked or broken PDF. */
export async function pdfText(bytes: Buffer): Promise<string | undefined> {
  return (await extract('unpdf', FROM_PDF, new Uint8Array(bytes), EXTRACT_MS)) || undefined;
}

/** Undefined for markup that is too deep or too large to convert. */
export function htmlText(html: string, limitMs = EXTRACT_MS): Promise<string | undefined> {
  return extract('html-to-text', FROM_HTML, { html, options: HTML_OPTIONS }, limitMs);
}

/**
 * Strangers send this content, and a megabyte of nested tags costs many seconds. So the work runs in a thread
 * with limits on time and heap, where it cannot stall other bots.
 */
function extract(
  library: string,
  convert: string,
  input: unknown,
  limitMs: number,
): Promise<string | undefined> {
  const script = `
    const { parentPort, workerData } = require('node:worker_threads');
    (${convert})(require(workerData.path), workerData.input).then((text) => parentPort.postMessage(text.trim()));`;
  return fewAtOnce(async () => {
    const worker = new Worker(script, {
      eval: true,
      env: {},
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: 256 },
      workerData: { path: createRequire(import.meta.url).resolve(library), input },
    });
    worker.on('error', () => {});
    try {
      const [text] = (await once(worker, 'message', { signal: AbortSignal.timeout(limitMs) })) as [string];
      return text;
    } catch {
      return undefined;
    } finally {
      await worker.terminate();
    }
  });
}
