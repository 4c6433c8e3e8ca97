import type { Command } from 'commander';

/** The command that the words name, as far as they name one, and the words that are left. */
export function findCommand(command: Command, words: string[]): { command: Command; rest: string[] } {
  const [first = '', ...others] = words;
  const named = command.commands.find((child) => [child.name(), ...child.aliases()].includes(first));
  return named ? findCommand(named, others) : { command, rest: words };
}
