import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '#local-services';
import { newAccount } from '#test/accounts';
import { button, byKeyboard, checkScreen, link, type Page, startBrowser } from '#test/browser';
import { startEverything } from '#test/mcp-servers';
import { call, hold, say, ScriptedModel } from '#test/scripted-model';
import { roostUp, startUp } from '#test/up';

async function write(page: Page, text: string) {
  await byKeyboard(page.getByRole('textbox', { name: 'Message' }), text);
  await page.keyboard.press('Enter');
}

/** Looks in every file, environment and command line. The brackets keep the command itself from matching. */
function searchSandboxFor(secrets: string[]) {
  const pattern = secrets
    .map((secret) => `[${secret[0]}]${secret.slice(1).replaceAll('+', '[+]')}`)
    .join('|');
  const places = '/home /tmp /etc /opt /run /var /dev/shm /proc/[0-9]*/environ /proc/[0-9]*/cmdline';
  return `grep -rhoasE -D skip '${pattern}' ${places} | sort -u | sed 's/^/found:/'`;
}

test(
  'by keyboard alone, from roost up to a bot that uses an MCP server, and remembers it after a restart',
  { timeout: 300_000 },
  async () => {
    const folder = mkdtempSync(join(tmpdir(), 'roost-story-'));
    const [model, server, port] = await Promise.all([
      ScriptedModel.start({ apiKey: `model-key-${crypto.randomUUID()}` }),
      startEverything(),
      freePort(),
    ]);
    writeFileSync(join(folder, 'ca.pem'), server.ca);
    const env = { ROOST_PRIVATE_HOSTS: new URL(server.url).host, ROOST_CA_FILE: join(folder, 'ca.pem') };
    let roost = await roostUp(folder, port, env);
    const browser = await startBrowser(roost.url);
    onTestFinished(async () => {
      await Promise.all([roost.interrupt(), browser.close(), model.close(), server.close()]);
      rmSync(folder, { recursive: true });
    });

    // The operator makes the first account and chooses the included model.
    const account = newAccount('Operator');
    const page = await browser.newPage();
    await page.goto(roost.setupUrl!);
    await byKeyboard(page.getByLabel('Your name'), account.name);
    await byKeyboard(page.getByLabel('Email'), account.email);
    await byKeyboard(page.getByLabel('Password'), account.password);
    await page.keyboard.press('Enter');
    model.when('report_ready', [call('report_ready', { ready: true })]);
    await byKeyboard(page.getByLabel('Provider'), '');
    await page.getByLabel('Provider').selectOption('custom');
    await byKeyboard(page.getByLabel('Address'), model.url);
    await byKeyboard(page.getByLabel('API key'), model.apiKey!);
    await byKeyboard(page.getByLabel('Model', { exact: true }), model.name);
    await byKeyboard(button(page, 'Check and save'));

    // They create a bot, connect a server and see its tools.
    await byKeyboard(link(page, 'Create a bot'));
    await byKeyboard(button(page, 'Create bot'));
    await byKeyboard(link(page, 'Tools'));
    await byKeyboard(button(page, 'Add a connection'));
    const dialog = page.getByRole('dialog');
    await byKeyboard(dialog.getByLabel('Name', { exact: true }), 'everything');
    await byKeyboard(dialog.getByRole('textbox', { name: 'Address' }), server.url);
    await byKeyboard(dialog.getByLabel(/^Token/), server.token);
    await byKeyboard(button(page, 'Connect'));
    await dialog.getByText(/Connected, with \d+ tools/).waitFor();
    await dialog.getByText('get-sum').waitFor();
    await checkScreen(page, 'story-connected');
    await byKeyboard(button(page, 'Done'));

    // The real Hermes calls the tool, and the answer streams in.
    const answer = hold('I asked your server, ', 'and the total is **42**.');
    model.when('add 19 and 23', [call('mcp__everything__get_sum', { a: 19, b: 23 }), answer]);
    await byKeyboard(link(page, 'Chat'));
    await write(page, 'Please add 19 and 23');
    await page.getByText('I asked your server,').waitFor();
    expect(model.requestsFor('add 19 and 23').at(-1)!.results[0]).toContain('The sum of 19 and 23 is 42');
    answer.release();
    await button(page, 'Copy the reply').waitFor();
    await byKeyboard(page.getByRole('button', { name: /get.sum/i }));
    await page.getByText('The sum of 19 and 23 is 42').waitFor();
    await checkScreen(page, 'story-answer');

    // The composer switches the app off, and on again.
    const switchApp = async (from: string, to: string) => {
      await byKeyboard(button(page, from));
      await byKeyboard(page.getByRole('switch', { name: 'Use everything' }));
      await button(page, to).waitFor();
      await page.keyboard.press('Escape');
    };
    await switchApp('1 app', '0 apps');
    model.when('without it', [say('I have no server.')]);
    await write(page, 'Try without it');
    await page.getByText('I have no server.').waitFor();
    const toolsFor = (text: string) => JSON.stringify(model.requestsFor(text)[0].body.tools);
    expect(toolsFor('add 19 and 23')).toContain('mcp__everything__get_sum');
    expect(toolsFor('without it')).not.toContain('mcp__everything__get_sum');
    await switchApp('0 apps', '1 app');

    // Its terminal finds no secret, though it finds a word that it was told.
    const stored = JSON.parse(readFileSync(join(folder, 'data/secrets.json'), 'utf8'));
    const secrets = [
      model.apiKey!,
      server.token,
      stored.postgresPassword,
      stored.postgresAdminPassword,
      stored.masterKey,
    ];
    model.when('look around', [
      call('terminal', { command: searchSandboxFor([...secrets, 'told-word']) }),
      say('Looked.'),
    ]);
    await write(page, 'Note told-word, and look around');
    await page.getByText('Looked.').waitFor();
    expect(
      model
        .requestsFor('look around')
        .at(-1)!
        .results[0].match(/found:[^\\"]+/g),
    ).toEqual(['found:told-word']);
    const seen =
      JSON.stringify(model.requests.map(({ body }) => body)) +
      readFileSync(join(folder, 'data/roost.log'), 'utf8');
    expect(secrets.filter((secret) => seen.includes(secret))).toEqual([]);

    const second = await startUp(folder, await freePort(), env).finished;
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('Another Roost is using') });

    // After Ctrl-C and another start, everything is still there.
    expect(await roost.interrupt()).toMatchObject({ code: 0 });
    roost = await roostUp(folder, port, env);
    expect(roost.setupUrl).toBeUndefined();
    await page.reload();
    await page.getByText('and the total is').waitFor();
    model.when('one more', [
      call('mcp__everything__get_sum', { a: 42, b: 1 }),
      say(({ results }) => `Now: ${/is \d+/.exec(results[0])?.[0]}`),
    ]);
    await write(page, 'Add one more');
    await page.getByText('Now: is 43').waitFor();
    const { body, user } = model.requestsFor('one more')[0];
    expect(user).not.toContain('19 and 23');
    expect(JSON.stringify(body.messages)).toContain('The sum of 19 and 23 is 42');
  },
);
