import { globSync, readFileSync } from 'node:fs';

export const pages = globSync(['*.md', 'docs/*.md'])
  .sort()
  .map((file) => ({ file, text: readFileSync(file, 'utf8') }));

export function shellBlocksOf(text: string) {
  return [...text.matchAll(/^```(?:sh|bash|shell|console)\n(.*?)^```/gms)].map(([, block]) => block);
}

export function blocksUnder(page: string, heading: string) {
  const section = readFileSync(`docs/${page}`, 'utf8')
    .split(/^##+ /m)
    .find((text) => text.startsWith(`${heading}\n`));
  if (!section) throw new Error(`${page} has no heading "${heading}".`);
  return shellBlocksOf(section);
}
