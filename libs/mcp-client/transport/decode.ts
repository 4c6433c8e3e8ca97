const SCRATCH_BYTES = 4 * 1024 * 1024;
let scratch: Buffer | undefined;

/** Joins them in one buffer that is used again: a new one for each large message brings on full garbage collections. */
export function decodeChunks(chunks: Buffer[]): string {
  if (chunks.length === 1) return chunks[0]!.toString();
  const size = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  if (size > SCRATCH_BYTES) return Buffer.concat(chunks, size).toString();
  scratch ??= Buffer.alloc(SCRATCH_BYTES);
  let end = 0;
  for (const chunk of chunks) end += chunk.copy(scratch, end);
  return scratch.toString('utf8', 0, end);
}
