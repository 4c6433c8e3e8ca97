// `npm run bench [-- --plots FOLDER] [group or row...]`. See docs/performance.md.
import { spawnSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { availableParallelism, loadavg, networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ensureToolchain } from '#toolchain';
import { amount, type Figure, markdownTable } from './figure.ts';
import { install } from './installation.ts';
import { ensureGateways } from './peers/gateways.ts';
import { plot } from './plot.ts';
import { GROUPS, type Row } from './rows/index.ts';

const { values, positionals } = parseArgs({ options: { plots: { type: 'string' } }, allowPositionals: true });
const chosen = positionals.length > 0 ? positionals : ['table', 'scale', 'wide'];
const known = Object.entries(GROUPS).flatMap(([group, rows]) => [group, ...Object.keys(rows)]);

/** Peers listen on every interface and look things up on the internet, so they get a network with only loopback. */
function runWithoutNetwork(): number {
  const isRoot = process.getuid?.() === 0;
  const namespace = ['--net', ...(isRoot ? [] : ['--map-current-user', '--keep-caps'])];
  const drop = isRoot ? '' : 'setpriv --ambient-caps=-all --inh-caps=-all';
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const script = `ip link set lo up && exec ${drop} "$@"`;
  return (
    spawnSync('unshare', [...namespace, 'sh', '-c', script, 'sh', ...self], { stdio: 'inherit' }).status ?? 1
  );
}

async function runGroup(group: string, rows: [string, Row][]): Promise<void> {
  const [started, load] = [performance.now(), loadavg()[0]!];
  await using roost = await install();
  const figures: Figure[] = [];
  for (const [name, row] of rows) {
    console.error(`Measuring ${name}...`);
    try {
      const measured = await row(roost);
      for (const { work, ours, unit } of measured) console.error(`  ${work}: ${amount(ours, unit)}`);
      figures.push(...measured);
    } catch (error) {
      console.error(`The row ${name} failed, and is left out.`, error);
      process.exitCode = 1;
    }
  }
  const seconds = Math.round((performance.now() - started) / 1000);
  console.log(`\n${markdownTable(figures)}\n`);
  console.log(
    `It took ${seconds} s on ${availableParallelism()} cores, from a load average of ${load.toFixed(1)}.\n`,
  );
  if (!values.plots) return;
  await mkdir(values.plots, { recursive: true });
  await writeFile(join(values.plots, `${group}.svg`), plot(figures));
}

const unknown = chosen.find((name) => !known.includes(name));
if (unknown || (chosen.includes('install') && chosen.length > 1)) {
  console.error(
    `Choose from ${[...new Set(known)].join(', ')}. Run install by itself, since it needs the network.`,
  );
  process.exit(2);
}
await ensureToolchain(console.error);
if (!chosen.includes('install') && Object.keys(networkInterfaces()).some((name) => name !== 'lo')) {
  await ensureGateways();
  process.exit(runWithoutNetwork());
}
for (const [group, rows] of Object.entries(GROUPS)) {
  const wanted = Object.entries(rows).filter(([name]) => chosen.includes(group) || chosen.includes(name));
  if (wanted.length > 0) await runGroup(group, wanted);
}
