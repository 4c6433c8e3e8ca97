import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { extractArchive } from '#archives';
import { MAX_ARCHIVE_MEGABYTES } from '#contracts/skills';
import { invalid } from '#errors';
import { findSkillFolders, SKILL_FILE } from '#hermes';
import { describeNetworkError, type Guard, readLimited } from '#net';
import { ConfinedFolder } from '#sandbox';
import { type Bundle, bundleOf, readBundle } from './bundle.ts';

const UNPACKED = { maxMegabytes: 100, maxEntries: 10_000 };
const DOWNLOAD_MS = 60_000;
const fewAtOnce = pLimit(2);

/** A SKILL.md, or a ZIP or .tar.gz with one skill. Of several, `folder` picks the one whose path ends so. */
export function unpackSkill(content: Buffer, folder = ''): Promise<Bundle> {
  if (!['504b', '1f8b'].includes(content.toString('hex', 0, 2))) return Promise.resolve(bundleOf(content));
  return fewAtOnce(async () => {
    const scratch = await mkdtemp(join(tmpdir(), 'roost-skill-'));
    try {
      await writeFile(join(scratch, 'archive'), content);
      await mkdir(join(scratch, 'files'));
      const root = new ConfinedFolder(join(scratch, 'files'));
      await extractArchive(join(scratch, 'archive'), root, UNPACKED);
      const found = (await findSkillFolders(root)).filter(
        (path) => !folder || `/${path}`.endsWith(`/${folder}`),
      );
      return await readBundle(root.folder(onlyOne(found)));
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  });
}

function onlyOne([first, ...others]: string[]): string {
  if (first === undefined)
    throw invalid('no_skill', `The archive has no ${SKILL_FILE} there.`, "Pack the skill's whole folder.");
  if (others.length === 0) return first;
  const message = `The archive has ${others.length + 1} skills, such as ${first.slice(0, 200)}.`;
  throw invalid(
    'several_skills',
    message,
    "Pack just one, or end the address with # and the skill's folder.",
  );
}

/** The address of a repository's page, as people copy it, becomes that of its archive. */
export function locate(address: URL): { url: URL; folder: string } {
  const named = address.hash.slice(1).replace(/^\/|\/$/g, '');
  const page =
    address.host === 'github.com' &&
    /^(\/[^/]+\/[^/]+?)(?:\.git)?(?:\/(?:tree|blob)\/([^/]+)(?:\/(.*?))?)?\/?$/.exec(address.pathname);
  if (!page) return { url: address, folder: named };
  const [, repository, revision = 'HEAD', path = ''] = page;
  return {
    url: new URL(`${repository}/archive/${revision}.tar.gz`, address),
    folder: path.replace(/\/?SKILL\.md$/, '') || named,
  };
}

export async function downloadSkill(guard: Guard, address: string): Promise<Bundle> {
  const { url, folder } = locate(guard.checkUrl(address));
  let response: Response;
  let content: Buffer;
  try {
    response = await guard.fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MS) });
    content = await readLimited(response.body, MAX_ARCHIVE_MEGABYTES * 2 ** 20);
  } catch (error) {
    throw describeNetworkError(error, url);
  }
  if (!response.ok)
    throw invalid(
      'download_failed',
      `${url.host} answered ${response.status}.`,
      'Check that the address is right and public.',
    );
  if (/^\s*<(!doctype|html)/i.test(content.toString('utf8', 0, 100)))
    throw invalid(
      'not_a_skill',
      'That address is a web page.',
      `Give the address of the raw ${SKILL_FILE}, or of an archive.`,
    );
  return unpackSkill(content, folder);
}
