import { existsSync, globSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { findCommand } from '../apps/cli/command-tree.ts';
import { createProgram } from '../apps/cli/program.ts';
import { pages } from './support/manual/blocks.ts';

const read = (file: string) => readFileSync(file, 'utf8');
const mentions = (pattern: RegExp) =>
  pages.flatMap(({ file, text }) => [...text.matchAll(pattern)].map(([, found]) => ({ file, found })));

test('every command and flag that the manual shows exists', async () => {
  const program = await createProgram();
  const commands = mentions(/(?:`|^)(?:bin\/)?roost ([a-z][^`\n#]*)/gm);
  expect(commands.length).toBeGreaterThan(50);
  const unknown = commands.filter(({ found }) => {
    const words = found
      .replace(/"[^"]*"|'[^']*'|--args.*|\s[|>].*/g, '')
      .split(/[\s[\]]+/)
      .filter(Boolean);
    const { command, rest } = findCommand(
      program,
      words.map((word) => word.split(/\\?\|/)[0]),
    );
    const wantsSubcommand = command.commands.length > 0 && command.registeredArguments.length === 0;
    const flags = [command, ...command.commands].flatMap(({ options }) => options.map(({ long }) => long));
    return (
      (wantsSubcommand && /^[a-z]/.test(rest[0] ?? '')) ||
      rest.some((word) => /^--[a-z-]+$/.test(word) && ![...flags, '--help'].includes(word))
    );
  });
  expect(unknown).toEqual([]);
});

test("the CLI's page names every command", async () => {
  const program = await createProgram();
  const names = program
    .createHelp()
    .visibleCommands(program)
    .map((command) => command.name());
  expect(names.filter((name) => !read('docs/cli.md').includes(`\`${name}\``))).toEqual(['help']);
});

test('every link leads somewhere, and the README lists every page', () => {
  const broken = mentions(/\]\((?!https?:|#)([^)#]+)/g).filter(
    ({ file, found }) => !existsSync(join(dirname(file), found)),
  );
  expect(broken).toEqual([]);
  expect(
    globSync('docs/*.md').filter((file) => !read('README.md').includes(`docs/${basename(file)}`)),
  ).toEqual([]);
});

test('every setting is in the manual', () => {
  const sources = globSync('{apps,libs}/**/*.ts', {
    exclude: ['**/*.test.ts', '**/testing/**', '**/generated/**'],
  });
  const settings = new Set(
    sources.flatMap(
      (file) => read(file).match(/(?<=^\s+|\{ |env\.)ROOST_[A-Z0-9_]+(?=:|\b(?<=env\.\w+))/gm) ?? [],
    ),
  );
  expect(settings.size).toBeGreaterThan(30);
  expect(
    [...settings].filter((name) => !pages.some(({ text }) => new RegExp(`${name}\\b`).test(text))),
  ).toEqual([]);
});
