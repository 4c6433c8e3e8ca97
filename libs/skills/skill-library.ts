import { join, posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { ConnectionNetwork } from '#connections';
import { type LibrarySkill, MAX_SKILL_TEXT_BYTES, type SkillReference } from '#contracts/skills';
import { TenantDb } from '#db';
import { conflict, forbidden, notFound } from '#errors';
import { findSkillFolders, readSkillHeader, SKILL_FILE } from '#hermes';
import type { Member } from '#http';
import { Log } from '#platform';
import { ConfinedFolder } from '#sandbox';
import { ensureAgentPrograms, ensureSkillLibrary } from '#toolchain';
import { Bundle, checkedHeader, readBundle } from './bundle.ts';
import { downloadSkill } from './unpack.ts';

type HermesSkill = LibrarySkill & { folder: ConfinedFolder };

const HERMES_FOLDERS = [
  ['bundled', 'skills'],
  ['optional', 'optional-skills'],
] as const;
const MAX_SHARED = 100;

/** Where skills are installed from: Hermes's own, the workspace's shared ones, and addresses. */
@Injectable()
export class SkillLibrary {
  private hermesSkills: Promise<HermesSkill[]> | undefined;

  constructor(
    private readonly db: TenantDb,
    private readonly network: ConnectionNetwork,
    private readonly log: Log,
  ) {}

  /** Every word must occur. Those with a word in their name come first. */
  async search(member: Member, search: string): Promise<LibrarySkill[]> {
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const all = [...(await this.shared(member)), ...(await this.fromHermes())];
    const inName = ({ name }: LibrarySkill): number =>
      words.filter((word) => name.toLowerCase().includes(word)).length;
    return all
      .filter(({ name, description, category }) =>
        words.every((word) => `${name} ${description} ${category}`.toLowerCase().includes(word)),
      )
      .sort((a, b) => inName(b) - inName(a));
  }

  async fetch(workspaceId: string, from: SkillReference): Promise<Bundle> {
    if ('url' in from) {
      const guard = await this.network.guardFor(workspaceId);
      const bundle = await downloadSkill(guard, from.url).finally(() => guard.close());
      checkedHeader(bundle);
      return bundle;
    }
    if (from.source === 'shared') {
      const row = await this.db.run(workspaceId, (tx) =>
        tx.sharedSkill.findFirst({ where: { workspaceId, name: from.name } }),
      );
      if (row) return Bundle.parse(JSON.parse(row.bundle));
    } else {
      const skill = (await this.fromHermes()).find(
        ({ source, name }) => source === from.source && name === from.name,
      );
      if (skill) return readBundle(skill.folder);
    }
    throw notFound('skill');
  }

  /** A copy as it is now, so that a bot cannot later change what colleagues install. */
  share(member: Member, bundle: Bundle): Promise<void> {
    const { workspaceId, userId: sharedBy } = member;
    const { name, description } = checkedHeader(bundle);
    const row = { workspaceId, name, description, sharedBy, bundle: JSON.stringify(bundle) };
    return this.db.run(workspaceId, async (tx) => {
      await tx.sharedSkill.deleteMany({ where: { workspaceId, name, sharedBy } });
      if ((await tx.sharedSkill.count({ where: { workspaceId } })) >= MAX_SHARED)
        throw conflict(
          'too_many_skills',
          `A workspace can share at most ${MAX_SHARED} skills.`,
          'Stop sharing one first.',
        );
      const { count } = await tx.sharedSkill.createMany({ data: row, skipDuplicates: true });
      if (count === 0)
        throw conflict(
          'name_taken',
          `A colleague already shares a skill named ${name}.`,
          'Give yours another name.',
        );
    });
  }

  async unshare(member: Member, name: string): Promise<void> {
    const { workspaceId } = member;
    const skill = (await this.shared(member)).find((each) => each.name === name);
    if (!skill) throw notFound('skill');
    if (!skill.canUnshare)
      throw forbidden(
        'owner_only',
        'Only whoever shared a skill, or an admin, can withdraw it.',
        'Ask one of them.',
      );
    await this.db.run(workspaceId, (tx) => tx.sharedSkill.deleteMany({ where: { workspaceId, name } }));
  }

  private shared({ workspaceId, userId, role }: Member): Promise<LibrarySkill[]> {
    return this.db.run(
      workspaceId,
      (tx) => tx.$queryRaw<LibrarySkill[]>`
        SELECT s.name, s.description, 'shared' AS source, '' AS category, u.name AS "sharedBy",
          (${role === 'admin'} OR s.shared_by IS NOT DISTINCT FROM ${userId}::uuid) AS "canUnshare"
        FROM shared_skills s LEFT JOIN users u ON u.id = s.shared_by
        WHERE s.workspace_id = ${workspaceId}::uuid ORDER BY s.name`,
    );
  }

  private fromHermes(): Promise<HermesSkill[]> {
    return (this.hermesSkills ??= readHermesSkills((line) => this.log.info(line)).catch((error: unknown) => {
      this.hermesSkills = undefined;
      throw error;
    }));
  }
}

async function readHermesSkills(progress: (line: string) => void): Promise<HermesSkill[]> {
  const library = await ensureSkillLibrary(await ensureAgentPrograms(progress), progress);
  const skills: HermesSkill[] = [];
  for (const [source, under] of HERMES_FOLDERS) {
    const root = new ConfinedFolder(join(library, under));
    for (const path of await findSkillFolders(root)) {
      const folder = root.folder(path);
      const {
        name = posix.basename(path),
        description = '',
        platforms,
      } = readSkillHeader((await folder.read(SKILL_FILE, MAX_SKILL_TEXT_BYTES)).toString());
      // Hermes would not load it in a sandbox.
      if (platforms?.length && !platforms.includes('linux')) continue;
      skills.push({
        name,
        description,
        source,
        category: path.split('/')[0] ?? '',
        sharedBy: null,
        canUnshare: false,
        folder,
      });
    }
  }
  return skills;
}
