import { styleText } from 'node:util';
import { invalid } from '#errors';
import { oneLine, plain, printJson } from '../../output.ts';

export interface CommonOptions {
  json?: boolean;
  yes?: boolean;
  bot?: string;
}

export interface Choice<Value extends string = string> {
  value: Value;
  label: string;
  hint?: string;
}

export function shortened(text: string, width: number): string {
  const line = oneLine(text).trim();
  return line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
}

export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

export function columns(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, index) => Math.max(...rows.map((row) => row[index]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

const prompts = (): Promise<typeof import('@clack/prompts')> => import('@clack/prompts');

function answered<T>(answer: T): Exclude<T, symbol> {
  if (typeof answer === 'symbol') throw invalid('cancelled', 'Cancelled.', 'Nothing more was saved.');
  return answer as Exclude<T, symbol>;
}

/** What a command says and asks. Ask only when `interactive`, so that a script never waits for an answer. */
export class Terminal {
  readonly json: boolean;
  readonly interactive: boolean;

  constructor(options: CommonOptions) {
    this.json = options.json ?? false;
    this.interactive = !options.yes && !options.json && Boolean(process.stdout.isTTY && process.stdin.isTTY);
  }

  /** Words for a person. With `--json` they go to standard error. */
  say(text: string, colour?: 'green' | 'yellow' | 'red' | 'dim' | 'bold'): void {
    const stream = this.json ? process.stderr : process.stdout;
    stream.write(`${colour ? styleText(colour, plain(text), { stream }) : plain(text)}\n`);
  }

  /** A command's outcome: the data with `--json`, and otherwise the words. */
  report(data: unknown, words = ''): void {
    if (this.json) printJson(data);
    else if (words) this.say(words);
  }

  async confirm(message: string, initialValue: boolean): Promise<boolean> {
    return answered(await (await prompts()).confirm({ message: plain(message), initialValue }));
  }

  async ask(
    message: string,
    options: { secret: boolean; required: boolean; default?: string },
  ): Promise<string> {
    const { password, text } = await prompts();
    const validate = (value?: string): string | undefined =>
      options.required && !value?.trim() && !options.default ? 'A value is needed.' : undefined;
    const question = { message: plain(message), validate };
    const answer = answered<string | symbol | undefined>(
      await (options.secret ? password(question) : text({ ...question, placeholder: options.default })),
    );
    return answer?.trim() || (options.default ?? '');
  }

  async choose<Value extends string>(message: string, options: Choice<Value>[]): Promise<Value> {
    const { autocomplete, select } = await prompts();
    return answered(
      await (options.length > 10 ? autocomplete : select)<string>({ message, options, maxItems: 12 }),
    ) as Value;
  }

  async checklist(message: string, options: Choice[], initialValues: string[]): Promise<string[]> {
    return answered(
      await (await prompts()).multiselect({ message, options, initialValues, required: false, maxItems: 15 }),
    );
  }
}

/** For the commands that a message suggests. */
export function botFlag({ bot }: CommonOptions): string {
  return bot === undefined ? '' : ` --bot ${shellWord(bot)}`;
}
