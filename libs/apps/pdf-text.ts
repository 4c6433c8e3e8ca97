import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';

const EXTRACT = `
const { parentPort, workerData } = require('node:worker_threads');
const { extractText, getDocumentProxy } = require(workerData.library);
getDocumentProxy(workerData.bytes, { isEvalSupported: false, verbosity: 0 })
  .then((document) => extractText(document))
  .then(({ text }) => parentPort.postMessage(text.join('\\n\\n')));
`;
const EXTRACT_MS = 30_000;
const fewAtOnce = pLimit(2);

/**
 * Undefined for a scanned, locked or broken PDF. Strangers send these files, so the work runs in a thread
 * with limits on time and heap, where it cannot stall other bots.
 */
export function pdfText(bytes: Buffer): Promise<string | undefined> {
  return fewAtOnce(async () => {
    const worker = new Worker(EXTRACT, {
      eval: true,
      env: {},
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: 256 },
      workerData: { library: createRequire(import.meta.url).resolve('unpdf'), bytes: new Uint8Array(bytes) },
    });
    worker.on('error', () => {});
    try {
      const [text] = (await once(worker, 'message', { signal: AbortSignal.timeout(EXTRACT_MS) })) as [string];
      return text.trim() || undefined;
    } catch {
      return undefined;
    } finally {
      await worker.terminate();
    }
  });
}
