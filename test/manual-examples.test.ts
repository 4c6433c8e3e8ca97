// Runs each page's shell blocks as written and in order, in one shell. A new block is run unless NOT_RUN names it.
import { basename } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { dataOf } from '#api-client';
import { addGoogleClient, connectGoogle } from '#test/apps';
import { connect } from '#test/connections';
import { homeOf } from '#test/homes';
import { DEFAULT_REPLY, call } from '#test/scripted-model';
import { pages, shellBlocksOf } from './support/manual/blocks.ts';
import { isRun, NOT_RUN } from './support/manual/not-run.ts';
import { gatherPrograms, type Reader, seatReader } from './support/manual/reader.ts';
import { startStage, TOKEN } from './support/manual/stage.ts';

interface Setting {
  asOperator?: true;
  bot?: string;
  /** What the page takes its reader to have. */
  prepare?: (reader: Reader) => unknown;
  prints?: RegExp;
}

const withGmail = ({ world, google, person, bot }: Reader) =>
  connectGoogle(world, google, person, { botIds: [bot.id] });

const SETTINGS: Record<string, Setting> = {
  administration: { asOperator: true, prepare: ({ type }) => type('roost workspaces create Company') },
  api: { prints: new RegExp(`${DEFAULT_REPLY}.*"code":"name_taken"`, 's') },
  apps: { prepare: ({ world, google }) => addGoogleClient(world, google) },
  cli: { prints: new RegExp(DEFAULT_REPLY) },
  connections: { bot: 'Helper', prints: /list_issues/ },
  homes: {
    bot: 'Archivist',
    prepare: ({ world, person, bot }) => homeOf(world, person, bot).remember('Herons nest in March.'),
  },
  'mcp-cli': { prepare: ({ write }) => write('notes/today.txt', ''), prints: /Allowed directories/ },
  models: {
    asOperator: true,
    prepare: ({ world }) => world.model.when('report_ready', [call('report_ready', { ready: true })]),
  },
  moving: {
    async prepare({ write, type }) {
      write('.hermes/SOUL.md', 'Keep the records.');
      write('.hermes/memories/MEMORY.md', 'Herons nest in March.');
      await type('roost export Assistant -o hermes-backup.zip');
    },
    prints: /Imported into Archivist/,
  },
  safety: {
    async prepare(reader) {
      await connect(reader.person, { name: 'tracker', server: { url: reader.mcp.url, token: TOKEN } });
      await withGmail(reader);
    },
    prints: /delete_issue.*block/,
  },
  schedules: { prepare: withGmail },
  spending: { asOperator: true, bot: 'Inbox', prints: /of \$5\b/ },
  ssh: {
    async prepare({ person, bot: { params }, home, write, type, addresses }) {
      const route = '/api/workspaces/{workspaceId}/bots/{botId}/ssh';
      const { host, port, hostKey } = (await dataOf(person.api.GET(route, { params }))).server!;
      Object.assign(addresses, { '-p 14600': `-p ${port}`, '-P 14600': `-P ${port}` });
      write('report.pdf', 'A report');
      write('.ssh/known_hosts', `[${host}]:${port} ${hostKey}\n`);
      const settings = [
        `IdentityFile ${home}/.ssh/id_ed25519`,
        `UserKnownHostsFile ${home}/.ssh/known_hosts`,
      ];
      write('.ssh/config', [...settings, 'IdentityAgent none', 'BatchMode yes'].join('\n'));
      await type("ssh-keygen -q -N '' -t ed25519 -f ~/.ssh/id_ed25519");
    },
    prints: /^report\.pdf$/m,
  },
  tools: { asOperator: true },
};

const stage = await startStage();
afterAll(() => stage.close());
const programs = await gatherPrograms(stage);

const examples = pages
  .map(({ file, text }) => ({
    page: basename(file, '.md'),
    script: shellBlocksOf(text).filter(isRun).join('\n'),
  }))
  .filter(({ script }) => script);

test.each(examples)('the examples of $page work as written', async ({ page, script }) => {
  const { asOperator, bot, prepare, prints = /./ } = SETTINGS[page] ?? {};
  const person = await stage.world.signUp();
  if (asOperator) await stage.world.sql('UPDATE users SET is_operator = true WHERE id = $1', [person.id]);
  const reader = await seatReader(stage, programs, person, bot);
  await prepare?.(reader);
  expect(await reader.type(script)).toMatch(prints);
});

test('each setting and each reason not to run a block is still needed', () => {
  const blocks = pages.flatMap(({ text }) => shellBlocksOf(text));
  expect(NOT_RUN.filter(([pattern]) => !blocks.some((block) => pattern.test(block)))).toEqual([]);
  expect(examples.map(({ page }) => page)).toEqual(expect.arrayContaining(Object.keys(SETTINGS)));
});
