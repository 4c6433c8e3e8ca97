import { Command } from 'commander';
import { RoostError } from '#errors';
import { commandModules } from './commands/index.ts';
import { actAsOwnerOf } from './data-owner.ts';
import { note } from './output.ts';

/** With the name of a command, it has only that one. */
export async function createProgram(only = ''): Promise<Command> {
  const program = new Command('roost').description('Managed hosting for Hermes agents');
  const named = Object.hasOwn(commandModules, only) && commandModules[only];
  for (const load of named ? [named] : new Set(Object.values(commandModules))) {
    (await load()).register(program);
  }
  return program;
}

export async function runProgram(argv: string[]): Promise<void> {
  const program = await createProgram(argv[2]);
  program.hook('preAction', (_, command) =>
    actAsOwnerOf(command.opts<{ data?: string }>().data ?? process.env.ROOST_DATA_DIR),
  );
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    note(`${error.message}\n${error.fix}`);
    process.exitCode ||= 1;
  }
}
