import { readFile, stat } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { InvalidArgumentError } from 'commander';
import { invalid, messageOf, tooLarge } from '#errors';
import { oneLine } from './output.ts';

/** Without the line ending that `echo` and editors add. */
export async function readStandardInput(): Promise<string> {
  return (await text(process.stdin)).replace(/\r?\n$/, '');
}

export async function readInputFile(path: string, maxMegabytes: number): Promise<Buffer> {
  const unreadable = (error: unknown): never => {
    throw invalid('file_unreadable', `${path} cannot be read (${messageOf(error)}).`, 'Check the path.');
  };
  if ((await stat(path).catch(unreadable)).size > maxMegabytes * 2 ** 20) {
    throw tooLarge('file_too_large', `${path} is larger than ${maxMegabytes} MB.`, 'Choose a smaller file.');
  }
  return readFile(path).catch(unreadable);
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
