import type { Command } from 'commander';

type CommandModule = () => Promise<{ register(program: Command): void }>;

/** Only the module of the command that was typed is loaded. */
export const commandModules: Record<string, CommandModule> = {
  up: () => import('./up.ts'),
};
