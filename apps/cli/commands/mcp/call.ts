import { invalid } from '#errors';
import { resultText } from '#mcp-client';
import { readInputText } from '../../input.ts';
import { plain } from '../../output.ts';
import type { Context } from './index.ts';

function parseArguments(json: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(json);
    if (typeof value === 'object' && value !== null && !Array.isArray(value))
      return value as Record<string, unknown>;
  } catch {
    // Reported below, without the text, which may hold a secret.
  }
  throw invalid(
    'invalid_arguments',
    "A tool's arguments must be one JSON object.",
    `Quote it for the shell, as in '{"path": "notes.txt"}'.`,
  );
}

export async function call({
  target,
  terminal,
  operands: [name = '', tool = '', json = '{}'],
}: Context): Promise<void> {
  const args = parseArguments(json === '-' ? await readInputText('-') : json);
  const result = await target.call(name, tool, args);
  if (terminal.json) terminal.report(result);
  else console.log(process.stdout.isTTY ? plain(resultText(result)) : resultText(result));
  if (result.isError) process.exitCode = 1;
}
