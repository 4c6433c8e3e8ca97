import { invalid, unavailable } from '#errors';
import type { Context } from './index.ts';
import { findServer } from './target.ts';
import { showProblems } from './test.ts';
import { chooseTools, type Filter, filterFromFlags, futureTools } from './tool-choice.ts';

type ConfigureOptions = Filter & { all?: boolean; enable?: boolean; disable?: boolean };

export async function configure({
  target,
  terminal,
  options,
  operands: [name = ''],
}: Context<ConfigureOptions>): Promise<void> {
  const server = await findServer(target, name);
  const enabled = options.disable ? false : options.enable;
  let filter = options.all ? {} : filterFromFlags(options);
  if (!filter && enabled === undefined) {
    if (!terminal.interactive) {
      throw invalid(
        'terminal_required',
        'The checklist needs a terminal.',
        'Give --include, --exclude, --all, --enable or --disable.',
      );
    }
    const report = await target.test(name);
    showProblems(terminal, report);
    if (!report.ok)
      throw unavailable(
        'not_connected',
        `${name} did not connect, so its tools are unknown.`,
        'Mend that, or give --include or --exclude.',
      );
    filter = await chooseTools(terminal, report, server);
  }
  await target.update(name, { enabled, filter });
  const saved = await findServer(target, name);
  terminal.report(saved, `Saved. ${name} is switched ${saved.enabled ? 'on' : 'off'}. ${futureTools(saved)}`);
}
