import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '#local-services';
import { newAccount } from '#test/accounts';
import { button, checkScreen, link, type Page, startBrowser } from '#test/browser';
import { startEverything } from '#test/mcp-servers';
import { call, hold, say, ScriptedModel } from '#test/scripted-model';
import { roostUp, startUp } from '#test/up';

async function write(page: Page, text: string) {
  await page.getByRole('textbox', { name: 'Message' }).fill(text);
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
  'from roost up to a bot that uses an MCP server, and remembers it after a restart',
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
    await page.getByLabel('Your name').fill(account.name);
    await page.getByLabel('Email').fill(account.email);
    await page.getByLabel('Password').fill(account.password);
    await page.keyboard.press('Enter');
    model.when('report_ready', [call('report_ready', { ready: true })]);
    await page.getByLabel('Provider').selectOption('custom');
    await page.getByLabel('Address').fill(model.url);
    await page.getByLabel('API key').fill(model.apiKey!);
    await page.getByLabel('Model', { exact: true }).fill(model.name);
    await button(page, 'Check and save').click();

    // They create a bot, connect a server and see its tools.
    await link(page, 'Create a bot').click();
    await button(page, 'Create bot').click();
    await link(page, 'Tools').click();
    await button(page, 'Add a connection').click();
    const dialog = page.getByRole('dialog');
    await dialog.getByLabel('Name', { exact: true }).fill('everything');
    await dialog.getByRole('textbox', { name: 'Address' }).fill(server.url);
    await dialog.getByLabel(/^Token/).fill(server.token);
    await button(page, 'Connect').click();
    await dialog.getByText(/Connected, with \d+ tools/).waitFor();
    await dialog.getByText('get-sum').waitFor();
    await checkScreen(page, 'story-connected');
    await button(page, 'Done').click();

    // The real Hermes calls the tool, and the answer streams in.
    const answer = hold('I asked your server, ', 'and the total is **42**.');
    model.when('add 19 and 23', [call('mcp__everything__get_sum', { a: 19, b: 23 }), answer]);
    await link(page, 'Chat').click();
    await write(page, 'Please add 19 and 23');
    await page.getByText('I asked your server,').waitFor();
    expect(model.requestsFor('add 19 and 23').at(-1)!.results[0]).toContain('The sum of 19 and 23 is 42');
    answer.release();
    await button(page, 'Copy the reply').waitFor();
    await page.getByRole('button', { name: /get.sum/i }).click();
    await page.getByText('The sum of 19 and 23 is 42').waitFor();
    await checkScreen(page, 'story-answer');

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
