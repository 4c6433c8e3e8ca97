import { afterAll, beforeAll, expect, test } from 'vitest';
import { newAccount } from '#test/accounts';
import { button, checkScreen, link, startBrowser, type TestBrowser } from '#test/browser';
import { type Cluster, startCluster } from '#test/cluster';
import { call, DEFAULT_REPLY, ScriptedModel } from '#test/scripted-model';

let cluster: Cluster;
let model: ScriptedModel;
let browser: TestBrowser;

beforeAll(async () => {
  [cluster, model] = await Promise.all([
    startCluster({ env: { ROOST_SIGNUP: 'invite' } }),
    ScriptedModel.start({ apiKey: 'right-key' }),
  ]);
  browser = await startBrowser(cluster.url);
});
afterAll(() => Promise.all([browser?.close(), cluster?.close(), model?.close()]));

test('the operator goes from the set-up link to a labelled demo reply, and then to a checked model', async () => {
  const account = newAccount('Operator');
  const page = await browser.newPage();
  await page.goto(cluster.api.ready.setupUrl!);
  await page.getByLabel('Your name').fill(account.name);
  await page.getByLabel('Email').fill(account.email);
  await page.getByLabel('Password').fill(account.password);
  await checkScreen(page, 'setup');
  await page.keyboard.press('Enter');
  await page.getByLabel('Provider').waitFor();
  await button(page, 'Try the demo').click();

  await link(page, 'Create a bot').click();
  await button(page, 'Create bot').click();
  await button(page, 'What is on my calendar?').click();
  await page.keyboard.press('Enter');
  await button(page, 'Copy the reply').waitFor();
  const demoLabel = page.getByText('Demo: a scripted reply');
  expect(await demoLabel.count()).toBe(1);
  await checkScreen(page, 'chat-demo');
  const conversation = page.url();

  model.when('report_ready', [call('report_ready', { ready: true })]);
  await page.goto('/admin/models');
  await button(page, 'Add a model').click();
  await page.getByLabel('Provider').selectOption('custom');
  await page.getByLabel('Address').fill(model.url);
  await page.getByLabel('API key').fill('wrong-key');
  await page.getByLabel('Model', { exact: true }).fill(model.name);
  await button(page, 'Check and save').click();
  await page.getByRole('alert').getByText(/key/).first().waitFor();
  await page.getByText('Name, limits and prices').click();
  await checkScreen(page, 'add-model');
  await page.getByLabel('API key').fill('right-key');
  await button(page, 'Check and save').click();
  await button(page, `Change ${model.name}`).waitFor();
  await button(page, `Change ${model.name}`).click();
  await page.getByLabel('Input price', { exact: true }).fill('0.5');
  await page.getByLabel('Output price').fill('2');
  await page.keyboard.press('Enter');
  await page.getByText('$0.5 in, $2 out').waitFor();

  await page.goto(conversation);
  await button(page, /^Model:/).click();
  await page.getByRole('menuitemradio', { name: model.name, exact: true }).click();
  await page.getByText('It applies from the next message').waitFor();
  await page.getByRole('textbox', { name: 'Message' }).fill('And now?');
  await page.keyboard.press('Enter');
  await page.getByText(DEFAULT_REPLY).waitFor();
  expect(await demoLabel.count()).toBe(1);

  await link(page, 'Settings').click();
  await page.getByRole('radio', { name: /^scripted/, checked: true }).waitFor();
  await button(page, 'Sleep now').click();
  await page.getByText('Asleep', { exact: true }).waitFor();
});
