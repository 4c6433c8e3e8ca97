import { Argument, type Command } from 'commander';
import { completions } from '../completions.ts';

// Each script passes the finished words before the cursor, and offers file names where nothing else fits.
const SCRIPTS: Record<string, string> = {
  bash: `_roost() { mapfile -t COMPREPLY < <(roost __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _roost roost`,
  zsh: `(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
_roost() { compadd -- \${(f)"$(roost __complete -- "\${(@)words[2,CURRENT]}")"} || _files; }
compdef _roost roost`,
  fish: `function __roost_complete
  set -l typed (commandline -ct)
  roost __complete -- (commandline -opc)[2..] "$typed" | string match -r '.+'; or __fish_complete_path "$typed"
end
complete -c roost -f -a '(__roost_complete)'`,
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
