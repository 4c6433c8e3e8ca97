// Every `roost admin` command against a running installation. The last test fails for one that none has run.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Queue } from 'bullmq';
import type { Command } from 'commander';
import { describe, expect, test, vi } from 'vitest';
import { createSessionApi } from '#api-client';
import { type Person, signUp } from '#test/accounts';
import { addSecondFactor } from '#test/authenticator';
import { createBot } from '#test/chat';
import { cliFor } from '#test/cli';
import type { Cluster } from '#test/cluster';
import { findCommand } from '../apps/cli/command-tree.ts';
import { createProgram } from '../apps/cli/program.ts';

/** These need an installation of their own, or standard input. */
const RUN_ELSEWHERE = {
  backup: 'test/backups.test.ts',
  restore: 'test/backups.test.ts',
  'rotate-key': 'test/backups.test.ts',
  'sso add': 'test/company.test.ts',
};

const nameOf = (command: Command): string =>
  command.parent!.name() === 'admin' ? command.name() : `${nameOf(command.parent!)} ${command.name()}`;
const leavesOf = (command: Command): Command[] =>
  command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];

export function adminCommandStories(installation: () => { cluster: Cluster; operator: Person }) {
  const ran = new Set<string>();

  /** In this process, since starting the CLI sixty times would cost seconds. Gives what it prints. */
  async function admin(...words: string[]) {
    const { cluster, operator } = installation();
    const program = await createProgram('admin');
    const printed: string[] = [];
    using _out = vi.spyOn(console, 'log').mockImplementation((line) => void printed.push(line));
    using _notes = vi.spyOn(console, 'error').mockImplementation((line) => void printed.push(line));
    vi.stubEnv('ROOST_URL', cluster.url).stubEnv('ROOST_TOKEN', operator.token);
    vi.stubEnv('ROOST_CONFIG_DIR', cluster.folder);
    await program.parseAsync(['admin', ...words], { from: 'user' }).finally(() => vi.unstubAllEnvs());
    ran.add(nameOf(findCommand(program, ['admin', ...words]).command));
    return printed.join('\n');
  }
  const json = async (...words: string[]) => JSON.parse(await admin(...words, '--json'));
  const newcomer = (role: string) => signUp(installation().cluster.url, role);

  describe('roost admin', () => {
    test('workers, queues and failed jobs', async () => {
      const [{ host }] = await json('workers');
      await admin('drain', host);
      await expect.poll(() => admin('workers')).toMatch(/ drained /);
      await admin('undrain', host);
      await expect.poll(() => admin('workers')).toMatch(/ ready /);

      const queue = new Queue('shared', { connection: { url: installation().cluster.env.ROOST_VALKEY_URL } });
      await queue.add('unknown.job', {});
      await queue.close();
      await expect.poll(() => admin('jobs', 'list')).toContain('unknown.job');
      expect(await admin('queues')).toMatch(/^shared .* 1$/m);
      const [{ id }] = await json('jobs', 'list');
      await admin('jobs', 'retry', id);
      await expect.poll(() => json('jobs', 'list')).toMatchObject([{ id, attempts: 2 }]);
      await admin('jobs', 'discard', id);
      expect(await admin('jobs', 'list')).toBe('No job has failed.');
      await expect(admin('jobs', 'retry', id)).rejects.toMatchObject({ code: 'not_found' });
    });

    test('workspaces, their usage and their limits', async () => {
      const tenant = await newcomer('tenant');
      const name = "TENANT's workspace";
      expect((await json('workspaces', 'operator'))[0].month.tokens).toBeGreaterThan(0);
      expect(await admin('quotas', name, '--bots', '1')).toMatch(/^Bots +0 +1$/m);
      await createBot(tenant);
      await expect(createBot(tenant)).rejects.toMatchObject({ code: 'quota_reached' });
      expect(await admin('quotas', name, '--bots', 'default')).toMatch(/^Bots +1 +1000 \(default\)$/m);

      await admin('suspend', name);
      expect(await admin('workspaces', 'tenant')).toContain('(suspended)');
      await expect(createBot(tenant)).rejects.toMatchObject({ code: 'workspace_suspended' });
      await admin('resume', name);
      await createBot(tenant);

      expect(await admin('allowance', name, '--dollars', '$7.50')).toContain('$0.00 of $7.50');
      expect(await json('allowance', name, '--default')).toMatchObject({ dollars: 100, isDefault: true });
      expect(await admin('cap', '--tokens', '9000000')).toMatch(/of \$1,000.00, and [1-9]\S* of 9M tokens/);
      expect(await json('cap', '--default')).toMatchObject({ tokens: 5e9, isDefault: true });

      const host = 'wiki.example.com:8080';
      expect(await admin('private-hosts', name, '--add', host)).toBe(host);
      expect(await admin('private-hosts', name, '--remove', host)).toContain('no private host');
      await expect(admin('suspend', 'nobody')).rejects.toMatchObject({ code: 'not_found' });
    });

    test('people', async () => {
      const { cluster, operator } = installation();
      const deputy = await newcomer('deputy');
      const signIn = (email = deputy.email) =>
        createSessionApi(cluster.url).POST('/api/auth/sign-in', {
          body: { email, password: deputy.password },
        });
      await admin('promote', deputy.email.toUpperCase());
      await addSecondFactor(deputy);
      expect(await admin('people', 'deputy')).toMatch(/deputy +operator +on$/);
      await expect(
        deputy.api.DELETE('/api/admin/people/{userId}/second-factor', {
          params: { path: { userId: deputy.id } },
        }),
      ).rejects.toMatchObject({ code: 'own_second_factor' });
      await admin('demote', deputy.email);
      await expect(deputy.api.GET('/api/admin/workers')).rejects.toMatchObject({ code: 'not_found' });
      await expect(admin('deactivate', operator.email)).rejects.toMatchObject({ code: 'last_operator' });

      await expect(signIn()).rejects.toMatchObject({ code: 'code_needed' });
      await admin('reset-second-factor', deputy.email);
      await signIn();
      expect(await admin('deactivate', deputy.email)).toContain('That ended 1 session and 1 token.');
      await expect(signIn()).rejects.toMatchObject({ code: 'wrong_credentials' });
      await admin('reactivate', deputy.email);
      await admin('readdress', deputy.email, 'moved@example.com');
      await signIn('moved@example.com');
      expect(await admin('reset-link', 'moved@example.com')).toContain(`${cluster.url}/reset-password#`);
    });

    test('apps', async () => {
      const flags = ['google', 'client-of-the-company', '--secret-stdin'];
      const { cluster, operator } = installation();
      await cliFor(cluster, operator).run(['admin', 'apps', 'set-client', ...flags], { input: 'its secret' });
      ran.add('apps set-client');
      await admin('apps', 'allow', 'gmail');
      expect(await admin('apps', 'show')).toContain('Clients: google\nAllowed: gmail');
      await admin('apps', 'remove-client', 'google');
      await admin('apps', 'allow', '--all');
      expect(await admin('apps', 'show')).toContain('Clients: none\nAllowed: anything');

      const file = join(cluster.folder, 'entry.json');
      const server = { url: 'https://notes.example.com/mcp' };
      writeFileSync(
        file,
        JSON.stringify({ id: 'wiki', title: 'Wiki', description: 'Pages.', needs: 'nothing', server }),
      );
      expect(await admin('apps', 'add-entry', file)).toBe('Added operator:wiki.');
      expect(await admin('apps', 'remove-entry', 'wiki')).toBe('Removed operator:wiki.');

      await admin('apps', 'sync');
      await expect.poll(() => admin('apps', 'show')).toMatch(/Directory: .* 1 servers/);
      expect(await admin('apps', 'skipped')).toContain('unusable');
    });

    test('single sign-on', async () => {
      expect(await admin('sso', 'list')).toMatch(/^example.com +https:\/\/login.example.com/m);
      await admin('sso', 'remove', 'example.com');
      expect(await json('sso', 'list')).toEqual([]);
    });

    test('no command is left untested', async () => {
      const all = leavesOf(findCommand(await createProgram('admin'), ['admin']).command).map(nameOf);
      expect(all.filter((name) => !ran.has(name) && !(name in RUN_ELSEWHERE))).toEqual([]);
      for (const [name, file] of Object.entries(RUN_ELSEWHERE))
        expect(readFileSync(file, 'utf8'), name).toContain(`'${name.replaceAll(' ', "', '")}'`);
    });
  });
}
