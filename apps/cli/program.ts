import { Command } from 'commander';
import { RoostError } from '#errors';
import { commandModules } from './commands/index.ts';
import { actAsOwnerOf } from './data-owner.ts';
import { note } from './output.ts';

export async function runProgram(argv: string[]): Promise<void> {
  const program = new Command('roost').description('Managed hosting for Hermes agents');
  const named = commandModules[argv[2] ?? ''];
  for (const load of named ? [named] : new Set(Object.values(commandModules))) {
    (await load()).register(program);
  }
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
