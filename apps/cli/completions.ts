import type { Command } from 'commander';
import { findCommand } from './command-tree.ts';

/** What can stand for the last of the words, which is the one being typed. */
export function completions(program: Command, words: string[]): string[] {
  // Bash makes three words of `--flag=value`, and the other shells one.
  const typed = words.at(-1) === '=' ? '' : (words.at(-1) ?? '');
  const before = words.slice(words[0] === 'help' ? 1 : 0, -1).filter((word) => word !== '=');
  const [, flag, value = ''] = /^(--[\w-]+)=(.*)$/s.exec(typed) ?? [];
  if (flag) return completions(program, [...before, flag, value]).map((found) => `${flag}=${found}`);
  return candidates(program, before, typed.startsWith('-')).filter((word) => word.startsWith(typed));
}

function candidates(program: Command, before: string[], wantsFlag: boolean): readonly string[] {
  const { command: named, rest } = findCommand(program, before);
  const help = named.createHelp();
  if (!wantsFlag && rest.length === 0 && named.commands.length > 0)
    return help.visibleCommands(named).map((child) => child.name());

  const command = defaultOf(named) ?? named;
  if (wantsFlag) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  const awaitingValue = (word = ''): Command['options'][number] | undefined =>
    command.options.find(({ long, short, required }) => required && [long, short].includes(word));
  const operands = rest.filter((word, index) => !word.startsWith('-') && !awaitingValue(rest[index - 1]));
  return (awaitingValue(rest.at(-1)) ?? command.registeredArguments[operands.length])?.argChoices ?? [];
}

/** The subcommand that runs when none is named. Commander has no public way to ask. */
function defaultOf(command: Command): Command | undefined {
  const name: unknown = Reflect.get(command, '_defaultCommandName');
  return command.commands.find((child) => child.name() === name);
}
