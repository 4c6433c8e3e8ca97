// Runs one side's scenarios of the official MCP conformance suite, in both its versions.
// A first argument runs only the scenarios whose names contain that text.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';

const SUITES = ['conformance-stable', 'conformance-next'];

export interface Side {
  name: 'client' | 'server';
  /** The suite's arguments that name what is tested. */
  subject: string[];
  /** Scenarios that do not concern it, each with the reason. */
  notApplicable: [RegExp, string][];
  /** Whether a failed scenario's output shows only checks that do not concern it. */
  excuses?(output: string): boolean;
}

function run(suite: string, args: string[]): Promise<{ ok: boolean; output: string }> {
  return new Promise((resolve) => {
    const program = ['--import', './scripts/listen-on-loopback.ts', `node_modules/${suite}/dist/index.js`];
    execFile(process.execPath, [...program, ...args], (error, stdout, stderr) =>
      resolve({ ok: !error, output: stripVTControlCharacters(stderr + stdout) }),
    );
  });
}

async function runScenario(
  suite: string,
  side: Side,
  scenario: string,
  revisions: string,
): Promise<'passed' | 'partly run' | 'failed'> {
  let outcome: 'passed' | 'partly run' | 'failed' = 'passed';
  // A scenario that spans both protocol eras runs in each.
  for (const era of revisions.includes('2025-11-25,2026-07-28')
    ? ['2025-11-25', '2026-07-28']
    : [undefined]) {
    const { ok, output } = await run(suite, [
      side.name,
      ...side.subject,
      '--scenario',
      scenario,
      ...(era ? ['--spec-version', era] : []),
    ]);
    if (ok) continue;
    if (side.excuses?.(output)) {
      if (outcome === 'passed') outcome = 'partly run';
    } else {
      outcome = 'failed';
      console.error(`${era ?? ''}\n${output}`);
    }
  }
  return outcome;
}

export async function runConformance(side: Side): Promise<void> {
  for (const suite of SUITES) {
    const { version } = JSON.parse(readFileSync(`node_modules/${suite}/package.json`, 'utf8')) as {
      version: string;
    };
    const listed = [
      ...(await run(suite, ['list', `--${side.name}`])).output.matchAll(/^ +- (\S+) \[(.*)\]/gm),
    ];
    if (listed.length === 0) throw new Error(`${suite} listed no scenarios.`);
    const counts = new Map<string, number>();
    console.log(`\n@modelcontextprotocol/conformance ${version}`);
    for (const [, scenario = '', revisions = ''] of listed.filter(([line]) =>
      line.includes(process.argv[2] ?? ''),
    )) {
      const reason = side.notApplicable.find(([pattern]) => pattern.test(scenario))?.[1];
      const outcome = reason ? 'not applicable' : await runScenario(suite, side, scenario, revisions);
      counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
      console.log(`  ${outcome.padEnd(15)}${scenario}${reason ? `: ${reason}` : ''}`);
    }
    console.log([...counts].map(([outcome, count]) => `${count} ${outcome}`).join(', '));
    if (counts.has('failed')) process.exitCode = 1;
  }
}
