import { Readable } from 'node:stream';
import { ZipFile } from 'yazl';

export interface ArchiveFile {
  path: string;
  mode?: number;
  modifiedAt?: Date;
  /** Called when the file's turn comes. */
  content(): AsyncIterable<Buffer> | Iterable<Buffer>;
}

export function writeZip(files: Iterable<ArchiveFile>): Readable {
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  const fail = (error: Error): void => void output.destroy(error);
  let current: Readable | undefined;
  zip.on('error', fail);
  output.once('close', () => current?.destroy());
  for (const file of files) {
    const options = { mode: 0o100_000 | (file.mode ?? 0o644), mtime: file.modifiedAt ?? new Date() };
    // A ZIP reads a backslash as a separator and "C:" as a drive, so either could make a name climb out.
    const name = file.path.replace(/\\|(?<=^[a-z]):/gi, '_');
    zip.addReadStreamLazy(name, options, (use) => {
      current = Readable.from(file.content()).on('error', fail);
      use(null, current);
    });
  }
  zip.end();
  return output;
}
