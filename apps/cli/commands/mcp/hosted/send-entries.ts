import { homedir } from 'node:os';
import { dataOf } from '#api-client';
import type { Connection, ConnectionImport } from '#contracts/connections';
import { invalid } from '#errors';
import { expand, HermesFolder, readText, referencesOf, variablesFrom, type WrittenEntry } from '#mcp-client';
import { inWorkspace } from '../../../session.ts';
import type { HostedBot } from './hosted-bot.ts';
import { ALL } from './hosted-connection.ts';

/** Makes connections of all the entries, or of none. The variables and files that they name are read on the caller's own machine. */
export async function sendEntries(
  { session, terminal, options }: HostedBot,
  entries: Record<string, WrittenEntry>,
  given: Record<string, string>,
  granting: Pick<ConnectionImport, 'botIds' | 'replace'> = {},
): Promise<Connection[]> {
  const valueOf = variablesFrom({ ...(await new HermesFolder(process.env).environment()), ...given });
  const references = Object.values(entries).map(referencesOf);
  const names = [...new Set(references.flatMap(({ variables }) => variables))];
  const variables = { ...Object.fromEntries(names.map((name) => [name, valueOf(name) ?? ''])), ...given };
  const files: Record<string, string> = {};
  for (const { path } of references.flatMap((each) => each.files)) {
    const text = await readText(expand(path, valueOf).replace(/^~(?=\/)/, homedir()));
    if (text === undefined) throw invalid('file_missing', `There is no file ${path}.`, 'Check its path.');
    files[path] = text;
  }
  const body = {
    text: JSON.stringify({ mcp_servers: entries }),
    variables,
    files,
    trusted: options.trust,
    ...granting,
  };
  const { items } = await dataOf(session.api.POST(`${ALL}/import`, { params: inWorkspace(session), body }));
  const borrowed = names.filter((name) => !given[name]);
  if (borrowed.length > 0) terminal.say(`Sent from your environment or .env: ${borrowed.join(', ')}.`, 'dim');
  return items;
}
