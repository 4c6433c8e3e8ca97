import { readFile } from 'node:fs/promises';
import { Command } from 'commander';
import { RoostError } from '#errors';
import { commandModules } from './commands/index.ts';
import { actAsOwnerOf } from './data-owner.ts';
import { type JsonOption, note, printJson } from './output.ts';

/** With the name of a command, it has only that one. */
export async function createProgram(only = ''): Promise<Command> {
  const program = new Command('roost').description('Managed hosting for Hermes agents');
  const named = Object.hasOwn(commandModules, only) && commandModules[only];
  // After a command's name, `--version` may belong to a server's own arguments.
  if (!named) program.version(await readVersion());
  for (const load of named ? [named] : new Set(Object.values(commandModules))) {
    (await load()).register(program);
  }
  return program;
}

export async function runProgram(argv: string[]): Promise<void> {
  const program = await createProgram(argv[2]);
  let options: JsonOption & { data?: string } = {};
  program.hook('preAction', (_, command) => {
    options = command.opts();
    actAsOwnerOf(options.data ?? process.env.ROOST_DATA_DIR);
  });
  try {
    await program.parseAsync(argv);
  } catch (error) {
    // The reader has seen enough, as `head` does.
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return;
    if (!(error instanceof RoostError)) throw error;
    const { code, message, fix } = error;
    // On one line and with a `type`, so that it also fits among the events of `roost chat`.
    if (options.json) printJson({ type: 'error', ok: false, error: { code, message, fix } }, 0);
    note(`${message}\n${fix}`);
    process.exitCode ||= 1;
  }
}

async function readVersion(): Promise<string> {
  const { packagePath } = await import('#toolchain');
  return (JSON.parse(await readFile(packagePath('package.json'), 'utf8')) as { version: string }).version;
}
