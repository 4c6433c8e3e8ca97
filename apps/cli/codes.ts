import { CODE_NEEDED } from '#contracts/accounts';
import { invalid, RoostError } from '#errors';
import { note } from './output.ts';

export interface CodeOption {
  code?: string;
}

export const CODE_FLAG = '--code <code>';

export async function askForCode(): Promise<string> {
  if (!process.stdin.isTTY)
    throw invalid('code_missing', 'There is no terminal to ask for the code.', 'Run this again with --code.');
  const { text } = await import('@clack/prompts');
  const typed = await text({ message: 'Code', output: process.stderr });
  return typeof typed === 'string' ? typed : process.exit(130);
}

/** Sends a request and, if the server wants a code with it, asks for one and sends it again. */
export async function withCode<T>({ code }: CodeOption, send: (code?: string) => Promise<T>): Promise<T> {
  try {
    return await send(code);
  } catch (error) {
    if (!(error instanceof RoostError) || error.code !== CODE_NEEDED) throw error;
    note(`${error.message} ${error.fix}`);
    return send(await askForCode());
  }
}
