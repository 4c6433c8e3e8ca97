// Runs the official MCP conformance suite's client scenarios, in both versions, against libs/mcp-client.
// `node scripts/conformance-client.ts auth/` runs only the scenarios whose names contain that text.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';

const SUITES = ['conformance-stable', 'conformance-next'];

/** Scenarios that do not concern this client, each with the reason. */
const NOT_APPLICABLE: [RegExp, string][] = [
  [
    /client-credentials|wif-jwt-bearer/,
    'an extension for machine identities; a Roost connection acts for a person',
  ],
  [
    /cross-app-access|enterprise-managed/,
    "an extension that needs a company identity provider's token, which Roost does not hold",
  ],
  [/dpop/, 'an extension for key-bound tokens, which Hermes could not use from the shared token files'],
  [/^sep-2640/, 'the skills extension, which this client does not declare'],
];

function run(suite: string, args: string[]): Promise<{ ok: boolean; output: string }> {
  return new Promise((resolve) => {
    const program = ['--import', './scripts/listen-on-loopback.ts', `node_modules/${suite}/dist/index.js`];
    execFile(process.execPath, [...program, ...args], (error, stdout, stderr) =>
      resolve({ ok: !error, output: stripVTControlCharacters(stderr + stdout) }),
    );
  });
}

for (const suite of SUITES) {
  const { version } = JSON.parse(readFileSync(`node_modules/${suite}/package.json`, 'utf8')) as {
    version: string;
  };
  const listed = [...(await run(suite, ['list', '--client'])).output.matchAll(/^ +- (\S+) \[(.*)\]/gm)];
  if (listed.length === 0) throw new Error(`${suite} listed no scenarios.`);
  const counts = { passed: 0, failed: 0, 'not applicable': 0 };
  console.log(`\n@modelcontextprotocol/conformance ${version}`);
  for (const [, scenario = '', revisions = ''] of listed.filter(([line]) =>
    line.includes(process.argv[2] ?? ''),
  )) {
    const reason = NOT_APPLICABLE.find(([pattern]) => pattern.test(scenario))?.[1];
    const failures: string[] = [];
    // A scenario that spans both protocol eras runs in each.
    const spansEras = revisions.includes('2025-11-25,2026-07-28');
    for (const era of reason ? [] : spansEras ? ['2025-11-25', '2026-07-28'] : [undefined]) {
      const subject = ['--command', `${process.execPath} scripts/conformance-subject.ts`];
      const { ok, output } = await run(suite, [
        'client',
        ...subject,
        '--scenario',
        scenario,
        ...(era ? ['--spec-version', era] : []),
      ]);
      if (!ok) failures.push(`${era ?? ''}\n${output}`);
    }
    const outcome = reason ? 'not applicable' : failures.length > 0 ? 'failed' : 'passed';
    counts[outcome]++;
    console.log(`  ${outcome.padEnd(15)}${scenario}${reason ? `: ${reason}` : ''}`);
    for (const output of failures) console.error(output);
  }
  console.log(
    Object.entries(counts)
      .map(([outcome, count]) => `${count} ${outcome}`)
      .join(', '),
  );
  if (counts.failed > 0) process.exitCode = 1;
}
