import { invalid } from '#errors';
import { followFolder, HermesFolder, localNetwork, type ReloadReport } from '#mcp-client';
import type { Context } from '../index.ts';
import { localPorts } from './local-server.ts';

/** Keeps the folder's servers connected, and says what each edit of its files does. It ends on a signal. */
export async function watch({ terminal, options }: Context): Promise<void> {
  if (options.bot !== undefined)
    throw invalid(
      'invalid_flags',
      'A hosted bot has no files to watch.',
      'Use `roost mcp reload --bot BOT`.',
    );
  const folder = new HermesFolder(process.env);
  const network = await localNetwork(await folder.environment());
  const show = (report: ReloadReport): void => {
    if (terminal.json) return void process.stdout.write(`${JSON.stringify(report)}\n`);
    for (const kind of ['added', 'changed', 'removed'] as const)
      if (report[kind].length > 0) terminal.say(`${kind}: ${report[kind].join(', ')}`, 'dim');
    terminal.say(report.summary, report.failed.length > 0 ? 'yellow' : 'green');
  };
  terminal.say(`Watching ${folder.configPath} and its .env. Press Ctrl-C to stop.`, 'dim');
  await followFolder(folder, {
    ports: (name, entry) => localPorts(folder, entry, network, (url) => folder.tokenStore(name, url)),
    onReloaded: show,
    onFault: ({ message, fix }) => terminal.say(`✗ ${message} ${fix}`, 'red'),
  });
  // Neither the watcher nor an idle connection keeps a process alive.
  await new Promise(() => setInterval(() => {}, 2 ** 30));
}
