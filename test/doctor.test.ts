import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { cliFor } from '#test/cli';
import { ensureAgentPrograms } from '#toolchain';

const folder = mkdtempSync(join(tmpdir(), 'roost-doctor-'));
const cli = cliFor({ url: '', folder });
afterAll(() => rmSync(folder, { recursive: true }));

test("it checks the operator's own Hermes command with real turns", async () => {
  const env = { ROOST_HERMES_COMMAND: `${await ensureAgentPrograms(console.error)}/bin/hermes acp` };
  const { checks } = await cli.json(['doctor'], { env });
  expect(checks).toContainEqual({ name: 'Hermes starts', ok: true, detail: expect.stringContaining('cold') });
  expect(checks.at(-1)).toMatchObject({ name: 'It remembers after sleeping', ok: true });
});

test('a command that is not Hermes fails, with the step', async () => {
  const { code, stdout } = await cli.run(['doctor'], { env: { ROOST_HERMES_COMMAND: '/bin/true' } });
  expect(code).toBe(1);
  expect(stdout).toContain('✗ Hermes starts');
});
