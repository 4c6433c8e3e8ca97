import { expect, test } from 'vitest';
import { locate } from './unpack.ts';

test.for([
  ['https://github.com/example/kit', 'https://github.com/example/kit/archive/HEAD.tar.gz', ''],
  [
    'https://github.com/example/kit.git#skills/pdf/',
    'https://github.com/example/kit/archive/HEAD.tar.gz',
    'skills/pdf',
  ],
  [
    'https://github.com/example/kit/tree/main/skills/pdf/',
    'https://github.com/example/kit/archive/main.tar.gz',
    'skills/pdf',
  ],
  [
    'https://github.com/example/kit/blob/v2/pdf/SKILL.md',
    'https://github.com/example/kit/archive/v2.tar.gz',
    'pdf',
  ],
  ['https://github.com/example/kit/archive/v2.zip', 'https://github.com/example/kit/archive/v2.zip', ''],
  ['https://example.com/example/kit', 'https://example.com/example/kit', ''],
])('%s', ([typed, href, folder]) => {
  expect(locate(new URL(typed))).toEqual({ url: new URL(href), folder });
});
