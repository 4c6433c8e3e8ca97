// scripts/check-package.ts runs this once for each way of installing, with that installation's command.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '#local-services';
import { startEverything } from '#test/mcp-servers';
import { ScriptedModel } from '#test/scripted-model';
import { roostUp } from '#test/up';
import { runMainStory } from './story.ts';

test(`${process.env.ROOST_TEST_PROGRAM} up runs the main story`, async () => {
  expect(process.env.ROOST_TEST_PROGRAM).toBeDefined();
  const folder = mkdtempSync(join(tmpdir(), 'roost-installed-'));
  const [model, server, port] = await Promise.all([ScriptedModel.start(), startEverything(), freePort()]);
  const start = () => roostUp(folder, port, { ROOST_SSH_PORT: '0' });
  let roost = await start();
  onTestFinished(async () => {
    await Promise.all([roost.interrupt(), model.close(), server.close()]);
    rmSync(folder, { recursive: true });
  });
  async function restart() {
    expect(await roost.interrupt()).toMatchObject({ code: 0 });
    roost = await start();
  }
  await runMainStory(
    { url: roost.url, setupUrl: roost.setupUrl!, reach: (url) => url, restart },
    model,
    server,
  );
});
