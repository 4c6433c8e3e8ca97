import type { Context } from './index.ts';
import { findServer } from './target.ts';

export async function remove({ target, terminal, operands: [name = ''] }: Context): Promise<void> {
  await findServer(target, name);
  if (terminal.interactive && !(await terminal.confirm(`Remove ${name} and its tokens?`, true)))
    return terminal.say('Kept.');
  await target.remove(name);
  terminal.report({ ok: true, name }, `Removed ${name} from ${target.place}.`);
}
