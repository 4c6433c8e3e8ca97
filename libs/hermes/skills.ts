import { parse } from 'yaml';
import { z } from 'zod';
import { tooLarge } from '#errors';
import type { ConfinedFolder } from '#sandbox';

/** Within `BotHome.hermes`. */
export const SKILLS_FOLDER = 'skills';
export const SKILL_FILE = 'SKILL.md';

/** Hermes looks for no skill in these, nor in hidden folders. */
const SKIPPED_FOLDERS = new Set(['node_modules', 'venv', 'site-packages', '__pycache__', '__MACOSX']);
const MAX_DEPTH = 6;
const MAX_FOLDERS = 5000;
const MAX_HEADER_CHARACTERS = 20_000;

const Line = z.union([z.string(), z.number()]).transform(String).optional().catch(undefined);
const Header = z.object({
  platforms: z.array(z.string()).optional().catch(undefined),
  name: Line,
  description: Line,
});

export const isSkippedInSkills = (folder: string): boolean =>
  folder.startsWith('.') || SKIPPED_FOLDERS.has(folder);

/** The paths of the folders, at or below `root`, that have a SKILL.md. */
export async function findSkillFolders(root: ConfinedFolder): Promise<string[]> {
  const found: string[] = [];
  const queue = [{ path: '', depth: 0 }];
  for (const { path, depth } of queue) {
    const entries = await root.list(path);
    if (entries.some(({ name, kind }) => name === SKILL_FILE && kind === 'file')) {
      found.push(path);
      continue;
    }
    for (const { name, kind } of entries) {
      if (kind === 'folder' && depth < MAX_DEPTH && !isSkippedInSkills(name))
        queue.push({ path: path ? `${path}/${name}` : name, depth: depth + 1 });
    }
    if (queue.length > MAX_FOLDERS)
      throw tooLarge(
        'too_many_folders',
        `The skills are in more than ${MAX_FOLDERS} folders.`,
        'Remove some.',
      );
  }
  return found.sort();
}

/** Like Hermes, it reads plain `key: value` lines where the YAML is broken, as by a colon in a description. */
export function readSkillHeader(text: string): z.infer<typeof Header> {
  const [, header = ''] =
    /^\uFEFF?---[ \t]*\r?\n([^]*?)\r?\n---/.exec(text.slice(0, MAX_HEADER_CHARACTERS)) ?? [];
  try {
    return Header.parse(parse(header, { logLevel: 'error' }));
  } catch {
    const line = (key: string): string | undefined =>
      new RegExp(`^${key}:(.*)$`, 'm').exec(header)?.[1]?.trim();
    return { name: line('name'), description: line('description') };
  }
}
