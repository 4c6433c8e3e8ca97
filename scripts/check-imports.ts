// Imports point one way: apps, then features, then foundations. No two libraries import each other.
import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Usable without a server: these import neither Nest nor Prisma, directly or through another library. */
const STANDALONE = [
  'errors',
  'toolchain',
  'net',
  'apps',
  'mcp-client',
  'catalog-data',
  'sandbox',
  'hermes',
  'api-client',
  'chat-platforms',
  'contracts',
];
const FOUNDATIONS = [
  ...STANDALONE,
  'local-services',
  'platform',
  'db',
  'queue',
  'http',
  'leases',
  'metrics',
  'helper',
];

const problems: string[] = [];
const edges = new Map<string, Set<string>>();
const unitOf = (file: string): string => file.split('/').slice(0, 2).join('/');

function check(file: string, specifier: string): void {
  const [kind, name = ''] = unitOf(file).split('/');
  const complain = (rule: string): void => void problems.push(`${file} imports ${specifier}: ${rule}`);
  if (specifier.startsWith('.')) {
    if (unitOf(join(dirname(file), specifier)) !== unitOf(file)) complain("use the library's #name");
    return;
  }
  if (specifier.startsWith('#test/')) return complain('test support is for tests');
  if (kind !== 'libs') return;

  const standalone = STANDALONE.includes(name);
  if (standalone && /^@(nestjs|prisma)\//.test(specifier)) complain('this library runs without a server');
  const target = /^#([^/]+)/.exec(specifier)?.[1];
  if (!target || target === name) return;
  if (standalone && !STANDALONE.includes(target)) complain('this library runs without a server');
  else if (FOUNDATIONS.includes(name) && !FOUNDATIONS.includes(target))
    complain('foundations know no feature');
  edges.set(name, (edges.get(name) ?? new Set<string>()).add(target));
}

const acyclic = new Set<string>();
function findCycles(name: string, path: string[]): void {
  if (path.includes(name))
    return void problems.push(`cycle: ${[...path.slice(path.indexOf(name)), name].join(' -> ')}`);
  if (acyclic.has(name)) return;
  for (const target of edges.get(name) ?? []) findCycles(target, [...path, name]);
  acyclic.add(name);
}

const exclude = ['**/*.test.ts', '**/testing/**', '**/generated/**'];
for (const file of globSync('{apps,libs}/**/*.{ts,tsx}', { exclude })) {
  for (const [, specifier = ''] of readFileSync(file, 'utf8').matchAll(/(?:from |import[ (])'([^']+)'/g)) {
    check(file, specifier);
  }
}
for (const name of edges.keys()) findCycles(name, []);

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
