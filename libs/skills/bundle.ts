import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { z } from 'zod';
import { MAX_SKILL_MEGABYTES, MAX_SKILL_TEXT_BYTES, type SkillContent } from '#contracts/skills';
import { invalid, tooLarge } from '#errors';
import { isSkippedInSkills, readSkillHeader, SKILL_FILE } from '#hermes';
import type { ConfinedFolder } from '#sandbox';

/** A skill's regular files. It is how one travels between processes, and how a shared one is stored. */
export const Bundle = z.object({
  version: z.literal(1),
  /** SKILL.md. */
  text: z.string(),
  files: z.array(z.object({ path: z.string(), base64: z.string(), executable: z.boolean() })),
});
export type Bundle = z.infer<typeof Bundle>;

const MAX_ENTRIES = 1000;
const MAX_SHOWN_BYTES = 50_000;
const EXAMPLE = 'Begin it with four lines: ---, name: my-skill, description: When to use it, and ---.';

/** Symlinks, devices, hidden folders and installed packages are left out. */
export async function readBundle(skill: ConfinedFolder): Promise<Bundle> {
  const files: Bundle['files'] = [];
  const folders = [''];
  let room = MAX_SKILL_MEGABYTES * 2 ** 20;
  for (const folder of folders) {
    for (const { name, kind, size } of await skill.list(folder)) {
      const path = folder + name;
      if (kind === 'folder' && !isSkippedInSkills(name)) folders.push(`${path}/`);
      if (files.length + folders.length > MAX_ENTRIES || (kind === 'file' && size > room)) {
        throw tooLarge(
          'skill_too_large',
          `A skill can have at most ${MAX_ENTRIES} files and ${MAX_SKILL_MEGABYTES} MB.`,
          'Leave some files out.',
        );
      }
      // A .env beside a skill holds its keys, which must not travel with it.
      if (kind !== 'file' || path === SKILL_FILE || /^(\.env$|\._|\.DS_Store$)/.test(name)) continue;
      const content = await skill.read(path, room);
      room -= content.length;
      await using file = await skill.open(path);
      files.push({
        path,
        base64: content.toString('base64'),
        executable: ((await file.stat()).mode & 0o100) !== 0,
      });
    }
  }
  files.sort((a, b) => (a.path < b.path ? -1 : 1));
  return { ...bundleOf(await skill.read(SKILL_FILE, MAX_SKILL_TEXT_BYTES)), files };
}

export async function writeBundle(skill: ConfinedFolder, { text, files }: Bundle): Promise<void> {
  for (const { path, base64, executable } of files)
    await skill.write(path, Buffer.from(base64, 'base64'), { mode: executable ? 0o755 : 0o644 });
  // Last, so that Hermes never finds half a skill.
  await skill.write(SKILL_FILE, text);
}

/** A skill that is only its SKILL.md. */
export function bundleOf(content: Buffer): Bundle {
  if (content.length > MAX_SKILL_TEXT_BYTES)
    throw tooLarge(
      'skill_too_large',
      `${SKILL_FILE} can have at most ${MAX_SKILL_TEXT_BYTES / 1000} kB.`,
      'Move details to other files.',
    );
  if (!isUtf8(content) || content.includes(0))
    throw invalid('invalid_skill', `${SKILL_FILE} is not UTF-8 text.`, 'Save it as UTF-8.');
  return { version: 1, text: content.toString().trimStart().replaceAll('\r\n', '\n'), files: [] };
}

/** What a skill must have before it is installed or shared. */
export function checkedHeader({ text }: Pick<Bundle, 'text'>): { name: string; description: string } {
  const { name, description } = readSkillHeader(text);
  if (!name || !description)
    throw invalid(
      'invalid_skill',
      `${SKILL_FILE} has no ${name ? 'description' : 'name'} in its header.`,
      EXAMPLE,
    );
  if (!/^[a-z\d][\w.-]{0,63}$/i.test(name))
    throw invalid(
      'invalid_skill',
      `"${name.slice(0, 80)}" cannot be a skill's name.`,
      'Use up to 64 letters, digits, dots, hyphens and underscores.',
    );
  return { name, description: description.trim().slice(0, 1024) };
}

export const digestOf = (value: Bundle | string): string => hash('sha256', JSON.stringify(value));

export function contentOf(bundle: Bundle, fallbackName = ''): SkillContent {
  const { name = fallbackName, description = '' } = readSkillHeader(bundle.text);
  const files = bundle.files.map(({ path, base64 }) => {
    const bytes = Buffer.from(base64, 'base64');
    return {
      path,
      size: bytes.length,
      text: bytes.length <= MAX_SHOWN_BYTES && isUtf8(bytes) ? bytes.toString() : null,
    };
  });
  return { name, description, content: bundle.text, files, digest: digestOf(bundle) };
}
