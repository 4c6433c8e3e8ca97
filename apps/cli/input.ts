import { createReadStream } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import { invalid, messageOf, RoostError, tooLarge } from '#errors';
import { decodeText } from '#mcp-client';
import { oneLine } from './output.ts';

const MAX_TEXT_MEGABYTES = 4;

/** Without the line ending that `echo` and editors add. */
export async function readStandardInput(): Promise<string> {
  return (await readInputText('-')).replace(/\n$/, '');
}

/** A text file, or standard input for `-`, with Unix line endings. */
export async function readInputText(path: string): Promise<string> {
  const bytes = await readInputFile(path, MAX_TEXT_MEGABYTES);
  return decodeText(bytes, nameOfInput(path)).replace(/\r\n?/g, '\n');
}

/** It counts while it reads, since a pipe has no size. */
export async function readInputFile(path: string, maxMegabytes: number): Promise<Buffer> {
  const name = nameOfInput(path);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += (chunk as Buffer).length;
      if (size > maxMegabytes * 2 ** 20)
        throw tooLarge(
          'file_too_large',
          `${name} is larger than ${maxMegabytes} MB.`,
          'Choose a smaller file.',
        );
      chunks.push(chunk as Buffer);
    }
  } catch (error) {
    throw error instanceof RoostError ? error : unreadable(name, error);
  }
  return Buffer.concat(chunks);
}

export function unreadable(name: string, error: unknown): RoostError {
  return invalid('file_unreadable', `${name} cannot be read (${messageOf(error)}).`, 'Check the path.');
}

function nameOfInput(path: string): string {
  return path === '-' ? 'Standard input' : path;
}

/** Undefined without a terminal. Ctrl-C ends the program. */
export async function askSecret(message: string): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined;
  const { password } = await import('@clack/prompts');
  const typed = await password({ message, output: process.stderr });
  return typeof typed === 'string' ? typed : process.exit(130);
}

/** Hidden as it is typed at a terminal, and otherwise read from standard input. */
export async function readSecret(label: string): Promise<string> {
  return (await askSecret(label)) ?? readStandardInput();
}

/** Asks a person at a terminal. A script has said what it means by running the command. */
export async function confirmed(question: string, options: { yes?: boolean }): Promise<boolean> {
  if (options.yes || !process.stdin.isTTY) return true;
  const { confirm } = await import('@clack/prompts');
  return (
    (await confirm({ message: oneLine(question), initialValue: false, output: process.stderr })) === true
  );
}

/** For an option that can be given several times. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (/^[1-9]\d{0,4}$/.test(value)) return Number(value);
  throw new InvalidArgumentError('Use a whole number from 1 to 99999.');
}

/** A comma is refused, since it marks thousands for some people and decimals for others. */
export function amount(value: string): number {
  if (/^\$?(\d+\.?\d*|\.\d+)$/.test(value)) return Number(value.replace('$', ''));
  throw new InvalidArgumentError('Use digits and at most a point, such as 12.50.');
}
