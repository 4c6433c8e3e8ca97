import { closeSync, openSync, readFileSync, readSync } from 'node:fs';

/** Whether some text is anywhere in the writable memory of a process that the test started. */
export function memoryHolds(pid: number, text: string): boolean {
  const regions = readFileSync(`/proc/${pid}/maps`, 'utf8').matchAll(/^(\w+)-(\w+) rw/gm);
  const memory = openSync(`/proc/${pid}/mem`, 'r');
  try {
    return regions.some(([, from, to]) => {
      const start = BigInt(`0x${from}`);
      const bytes = Buffer.alloc(Number(BigInt(`0x${to}`) - start));
      try {
        readSync(memory, bytes, 0, bytes.length, start);
      } catch {
        // Unmapped since it was listed.
      }
      return bytes.includes(text);
    });
  } finally {
    closeSync(memory);
  }
}
