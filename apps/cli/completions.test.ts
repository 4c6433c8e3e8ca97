import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { packagePath } from '#toolchain';
import { completions } from './completions.ts';
import { createProgram } from './program.ts';

test.each([
  ['bots sl', 'sleep'],
  ['chat Helper --conv', '--conversation'],
  ['usage --fr', '--from'],
  ['history --area me', 'memory'],
  ['history --area=me', '--area=memory'],
  ['history --area = me', 'memory'],
  ['channels add --bot Helper tel', 'telegram'],
  ['chat --attach re', ''],
])('`roost %s` is completed with "%s"', async (line, found) => {
  const words = line.split(' ');
  expect(completions(await createProgram(words[0]), words).join()).toBe(found);
});

test("bash's script asks the CLI", () => {
  const script =
    'source <(roost completion bash); COMP_WORDS=(roost help appr); COMP_CWORD=2; _roost; echo "${COMPREPLY[@]}"';
  const env = { PATH: `${packagePath('bin')}:${process.env.PATH}` };
  expect(execFileSync('bash', ['--norc', '-c', script], { env, encoding: 'utf8' })).toBe('approvals\n');
});
