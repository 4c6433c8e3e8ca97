import { globSync, readFileSync } from 'node:fs';

export const pages = globSync(['*.md', 'docs/*.md'])
  .sort()
  .map((file) => ({ file, text: readFileSync(file, 'utf8') }));

export function shellBlocksOf(text: string) {
  return [...text.matchAll(/^```(?:sh|bash|shell|console)\n(.*?)^```/gms)].map(([, block]) => block);
}
