import { Argument, type Command } from 'commander';
import { findCommand } from '../command-tree.ts';

// Each script passes the finished words before the cursor, and offers file names where nothing else fits.
const SCRIPTS: Record<string, string> = {
  bash: `_roost() { mapfile -t COMPREPLY < <(roost __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _roost roost`,
  zsh: `_roost() { compadd -- \${(f)"$(roost __complete -- "\${(@)words[2,CURRENT]}")"} || _files; }
compdef _roost roost`,
  fish: `complete -c roost -a '(roost __complete -- (commandline -opc)[2..] (commandline -ct | string collect -a))'`,
};

export function register(program: Command): void {
  program
    .command('completion')
    .description('Print the script that completes commands and flags: source <(roost completion bash)')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: string) => console.log(SCRIPTS[shell]));
  program
    .command('__complete [words...]', { hidden: true })
    .action((words: string[]) => completions(program, words).forEach((word) => console.log(word)));
}

/** The last word is the one being typed. */
function completions(program: Command, words: string[]): string[] {
  const typed = words.at(-1) ?? '';
  const { command, rest } = findCommand(program, words.slice(0, -1));
  const help = command.createHelp();
  const fitting = (candidates: readonly string[] = []): string[] =>
    candidates.filter((word) => word.startsWith(typed));
  if (typed.startsWith('-')) return fitting(help.visibleOptions(command).flatMap(({ long }) => long ?? []));
  const option = command.options.find(({ long, required }) => required && long === rest.at(-1));
  if (option) return fitting(option.argChoices);
  if (rest.length === 0 && command.commands.length > 0)
    return fitting(help.visibleCommands(command).map((child) => child.name()));
  return fitting(command.registeredArguments[rest.length]?.argChoices);
}
