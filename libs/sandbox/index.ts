export { ConfinedFolder, type FolderEntry } from './confined-folder.ts';
export { type Bridge, type Mount, SANDBOX_HOME, type SandboxOptions, systemPath } from './options.ts';
export type { HostProcess } from './process-tree.ts';
export { createSocketFolder, giveToSandboxUser } from './sandbox-user.ts';
export { seccompFilter } from './seccomp.ts';
export { type Sandbox, type SandboxExit, spawnSandboxed, spawnSupervisor } from './spawn.ts';
export { checkSandboxSupport } from './support.ts';
export { runSandboxed } from './run.ts';
export { type WalkedEntry, walkFolder } from './walk.ts';
