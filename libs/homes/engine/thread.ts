import { type ErrorDetails, RoostError } from '#errors';
import { BotHome } from '#hermes';
import { type ObjectStore, openStore, type StoreLocation } from '#object-store';
import { capture } from './capture.ts';
import { packsOf } from './manifest.ts';
import { retained, sparsePacks } from './retention.ts';
import { restore, undo } from './revert.ts';
import { fingerprintKnowledge, type Quota } from './scan.ts';
import { showDiff } from './show-diff.ts';
import { Vault } from './vault.ts';

type Work<Input, Output> = (vault: Vault, home: BotHome, input: Input) => Promise<Output>;
const inStore =
  <Input, Output>(work: (vault: Vault, input: Input) => Promise<Output>): Work<Input, Output> =>
  (vault, _, input) =>
    work(vault, input);

const TASKS = {
  capture,
  restore,
  undo,
  fingerprint: (_: Vault, home: BotHome, quota: Quota) => fingerprintKnowledge(home.path, quota),
  showDiff: inStore(showDiff),
  packsOf: inStore(packsOf),
  retained: inStore(retained),
  sparsePacks: inStore(sparsePacks),
};
export type Tasks = typeof TASKS;

export interface Task {
  name: keyof Tasks;
  location: StoreLocation;
  botId: string;
  key: string;
  homePath: string;
  input: unknown;
}

let store: Promise<ObjectStore> | undefined;

/** The entry point of the thread that does the work of snapshots, away from the worker's event loop. */
export default async function run(task: Task): Promise<{ output?: unknown; error?: ErrorDetails }> {
  const vault = new Vault(await (store ??= openStore(task.location)), task.botId, task.key);
  try {
    return { output: await TASKS[task.name](vault, new BotHome(task.homePath), task.input as never) };
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    // An error loses its own fields on the way to another thread.
    const { kind, code, message, fix, cause } = error;
    return { error: { kind, code, message, fix, cause } };
  }
}
