import { Busboy } from '@fastify/busboy';
import { once } from 'node:events';
import type { Call } from './chat-emulator.ts';

/** Reads a JSON or multipart body. Files are keyed by their field's name. */
export async function readForm({ headers, body }: Call) {
  const type = headers['content-type'] ?? '';
  const files: Record<string, { name: string; data: Buffer }> = {};
  if (!type.startsWith('multipart/')) return { fields: JSON.parse(body.toString() || '{}'), files };
  const fields: any = {};
  const parser = new Busboy({ headers: { 'content-type': type } });
  parser.on('field', (key, value) => (fields[key] = value));
  parser.on('file', (key, stream, name) => {
    const file = (files[key] = { name, data: Buffer.alloc(0) });
    stream.on('data', (part) => (file.data = Buffer.concat([file.data, part])));
  });
  await once(parser.end(body), 'finish');
  return { fields, files };
}
