import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { MAX_SKILL_TEXT_BYTES, type Skill, SkillOrigin } from '#contracts/skills';
import type { SkillRecord } from '#db';
import { conflict, notFound, RoostError } from '#errors';
import { findSkillFolders, HermesHost, readSkillHeader, SKILL_FILE, SKILLS_FOLDER } from '#hermes';
import { HomeEdits } from '#homes';
import type { HeldBot } from '#leases';
import type { ConfinedFolder } from '#sandbox';
import { type Bundle, checkedHeader, digestOf, readBundle, writeBundle } from './bundle.ts';

interface Found {
  path: string;
  name: string;
  description: string;
  digest: string;
}

const MAX_SKILLS = 500;

/** The skills in a bot's home, on its worker. Every file there is the bot's word. */
@Injectable()
export class HomeSkills {
  constructor(
    private readonly host: HermesHost,
    private readonly edits: HomeEdits,
  ) {}

  async list(bot: HeldBot): Promise<Skill[]> {
    const records = await bot.fenced((tx) => tx.skillRecord.findMany({ where: { botId: bot.botId } }));
    const skills = (await this.scan(bot)).map((found) =>
      viewOf(
        found,
        records.find(({ name }) => name === found.name),
      ),
    );
    return skills.sort((a, b) => a.name.localeCompare(b.name));
  }

  async read(bot: HeldBot, name: string): Promise<Bundle> {
    return readBundle(this.root(bot).folder((await this.require(bot, name)).path));
  }

  install(bot: HeldBot, bundle: Bundle, origin: SkillOrigin, replace: boolean): Promise<Skill> {
    const { name, description } = checkedHeader(bundle);
    return this.edits.apply(bot, `Installed the skill ${name}`, async () => {
      const root = this.root(bot);
      const present = await this.scan(bot);
      const earlier = present.find((skill) => skill.name === name);
      if (earlier && !replace)
        throw conflict(
          'skill_exists',
          `The bot already has a skill named ${name}.`,
          'Replace it, or remove it first.',
        );
      if (!earlier && present.length >= MAX_SKILLS)
        throw conflict(
          'too_many_skills',
          `A bot can have at most ${MAX_SKILLS} skills.`,
          'Remove one first.',
        );
      this.edits.requireRoom(
        bot,
        bundle.files.reduce((sum, { base64 }) => sum + Buffer.byteLength(base64, 'base64'), 0),
      );
      await root.mkdir('');
      const path = earlier?.path ?? (await freePath(root, name));
      await root.remove(path);
      await writeBundle(root.folder(path), bundle);
      return this.record(bot, { path, name, description, digest: digestOf(bundle.text) }, { origin });
    });
  }

  edit(bot: HeldBot, name: string, text: string, readAs: string | undefined): Promise<Skill> {
    const header = checkedHeader({ text });
    return this.edits.apply(bot, `Edited the skill ${name}`, async () => {
      const found = await this.require(bot, name);
      const folder = this.root(bot).folder(found.path);
      if (readAs && readAs !== digestOf(await readBundle(folder)))
        throw conflict(
          'skill_changed',
          'The skill has changed since you opened it.',
          'Copy your text, and open it again.',
        );
      const present = await this.list(bot);
      if (header.name !== name && present.some((skill) => skill.name === header.name))
        throw conflict(
          'skill_exists',
          `The bot already has a skill named ${header.name}.`,
          'Choose another name.',
        );
      const { origin = 'bot', enabled } = present.find((skill) => skill.name === name) ?? {};
      await folder.write(SKILL_FILE, text);
      return this.record(bot, { ...found, ...header, digest: digestOf(text) }, { origin, enabled });
    });
  }

  remove(bot: HeldBot, name: string): Promise<void> {
    return this.edits.apply(bot, `Removed the skill ${name}`, async () => {
      await this.root(bot).remove((await this.require(bot, name)).path);
      const where = { botId: bot.botId, name };
      await bot.fenced((tx) => tx.skillRecord.updateMany({ where, data: { removed: true } }));
    });
  }

  private root({ botId }: HeldBot): ConfinedFolder {
    return this.host.home(botId).hermes.folder(SKILLS_FOLDER);
  }

  private async scan(bot: HeldBot): Promise<Found[]> {
    const root = this.root(bot);
    if ((await this.host.home(bot.botId).hermes.stat(SKILLS_FOLDER))?.kind !== 'folder') return [];
    const found = new Map<string, Found>();
    for (const path of (await findSkillFolders(root)).filter(Boolean)) {
      // One that is too large is still listed, so that it can be removed.
      const text = await root
        .read(`${path}/${SKILL_FILE}`, MAX_SKILL_TEXT_BYTES)
        .then(String, (error: unknown) => {
          if (error instanceof RoostError) return '';
          throw error;
        });
      const header = readSkillHeader(text);
      const name = (header.name || posix.basename(path)).replace(/\p{Cc}/gu, ' ').slice(0, 200);
      if (!found.has(name))
        found.set(name, {
          path,
          name,
          description: header.description?.slice(0, 1024) ?? '',
          digest: digestOf(text),
        });
    }
    return [...found.values()];
  }

  private async require(bot: HeldBot, name: string): Promise<Found> {
    const found = (await this.scan(bot)).find((skill) => skill.name === name);
    if (!found) throw notFound('skill');
    return found;
  }

  private async record(
    bot: HeldBot,
    found: Found,
    { origin, enabled = true }: { origin: SkillOrigin; enabled?: boolean },
  ): Promise<Skill> {
    const { workspaceId, botId } = bot;
    const { name, digest } = found;
    const row = { workspaceId, botId, name, origin, digest, enabled, removed: false };
    return viewOf(
      found,
      await bot.fenced((tx) =>
        tx.skillRecord.upsert({ where: { botId_name: { botId, name } }, create: row, update: row }),
      ),
    );
  }
}

/** A category's folder may have the skill's name. */
async function freePath(root: ConfinedFolder, name: string): Promise<string> {
  let path = name;
  for (let number = 2; await root.stat(path); number++) path = `${name}-${number}`;
  return path;
}

function viewOf({ name, description, digest }: Found, record: SkillRecord | undefined): Skill {
  // After a removal, only the very same text is the same skill.
  const known = record && (!record.removed || record.digest === digest) ? record : undefined;
  return {
    name,
    description,
    origin: known ? SkillOrigin.parse(known.origin) : 'bot',
    changed: Boolean(known?.digest && known.digest !== digest),
    enabled: record?.enabled ?? true,
  };
}
