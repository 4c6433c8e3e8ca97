import { invalid } from '#errors';
import { checkServerName, readPastedBlock, readText } from '#mcp-client';
import { readInputText } from '../../input.ts';
import type { Context } from './index.ts';
import { confirmReplacing } from './questions.ts';
import { botFlag } from './terminal.ts';

async function readBlock({ terminal, operands: [file = '-'] }: Context): Promise<string> {
  if (file === '-' && terminal.interactive) terminal.say('Paste the block, then press Enter and Ctrl-D.');
  const text = file === '-' ? await readInputText('-') : await readText(file);
  if (text === undefined) throw invalid('file_missing', `There is no file ${file}.`, 'Check its path.');
  return text;
}

/** Saves all the entries, or none. */
export async function importServers(context: Context): Promise<void> {
  const { target, terminal } = context;
  const servers = readPastedBlock(await readBlock(context)).map((server) => {
    if (server.error) throw server.error;
    return server;
  });
  for (const { name } of servers) await confirmReplacing(context, checkServerName(name));
  await target.saveAll(Object.fromEntries(servers.map(({ name, entry }) => [name, entry])));
  for (const { name, notes, variables, files } of servers) {
    terminal.say(`Saved ${name} in ${target.place}.`);
    for (const variable of variables)
      if (!(await target.hasVariable(variable))) notes.push(`The variable ${variable} has no value yet.`);
    for (const note of [...notes, ...files.map(({ path }) => `It reads the file ${path}.`)])
      terminal.say(`! ${note}`, 'yellow');
  }
  terminal.report(
    servers.map(({ name, notes, variables, files }) => ({ name, notes, variables, files })),
    `Next: run \`roost mcp test NAME${botFlag(context.options)}\` for each.`,
  );
}
