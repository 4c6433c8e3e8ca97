import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { extractArchive } from '#archives';
import { BotChanges } from '#bots';
import { MAX_PERSONA_LENGTH } from '#contracts/bots';
import { TimeZone } from '#contracts/common';
import { type ImportReport, MAX_IMPORT_FILES } from '#contracts/transfer';
import { type Bot, storableText } from '#db';
import { conflict, tooLarge } from '#errors';
import {
  areaOf,
  type BotHome,
  findHermesFolder,
  isSkill,
  placeInHome,
  STOCK_FILES,
  whyLeftOut,
} from '#hermes';
import { HomeEdits, HomeLimits } from '#homes';
import type { HeldBot } from '#leases';
import { parseDotenv } from '#mcp-client';
import { Extensions } from '#platform';
import type { ConfinedFolder } from '#sandbox';
import { copyFile } from './copy-file.ts';
import { HistoryImporter } from './history-importer.ts';
import { Incoming, transferParts } from './parts.ts';

@Injectable()
export class Importer {
  // Each may unpack a whole quota.
  private readonly unpacking = pLimit(2);

  constructor(
    private readonly edits: HomeEdits,
    private readonly limits: HomeLimits,
    private readonly history: HistoryImporter,
    private readonly changes: BotChanges,
    private readonly extensions: Extensions,
  ) {}

  async import(held: HeldBot, archive: AsyncIterable<Buffer>): Promise<ImportReport> {
    await requireNewBot(held);
    return this.edits.withScratch(async (scratch) => {
      await scratch.write('archive', this.edits.fitting(held, archive));
      return this.unpacking(() => this.takeIn(held, scratch));
    });
  }

  private async takeIn(held: HeldBot, scratch: ConfinedFolder): Promise<ImportReport> {
    const limits = { maxMegabytes: this.limits.quota.bytes / 2 ** 20, maxEntries: MAX_IMPORT_FILES };
    const unpacked = await extractArchive(join(scratch.path, 'archive'), scratch.folder('unpacked'), limits);
    const prefix = findHermesFolder(unpacked.files);
    const inside = (paths: string[]): string[] =>
      paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    const incoming = new Incoming(held, await requireNewBot(held), scratch.folder(`unpacked/${prefix}`));
    for (const path of inside(unpacked.skipped)) {
      if (placeInHome(path) ?? whyLeftOut(path))
        incoming.note('left_out', path, 'It is a link or a special file.');
    }

    await this.edits.apply(held, 'Imported from Hermes', async (home) => {
      await this.copyFiles(incoming, inside(unpacked.files), home);
      await incoming.attempt('The time zone', () => this.takeTimeZone(incoming));
      await incoming.attempt('The persona', () => this.takePersona(incoming, home));
      await this.history.import(incoming, home, scratch.folder('history'));
    });
    await incoming.attempt(STOCK_FILES.variables, async () => {
      incoming.variables = Object.fromEntries(
        parseDotenv((await incoming.readText(STOCK_FILES.variables)) ?? ''),
      );
    });
    for (const part of this.extensions.of(transferParts))
      await incoming.attempt(part.title, () => part.import(incoming));
    noteSettings(incoming);
    return incoming.report;
  }

  private async copyFiles(incoming: Incoming, paths: string[], home: BotHome): Promise<void> {
    for (const path of paths) {
      const place = placeInHome(path);
      const reason = place ? undefined : whyLeftOut(path);
      if (reason) incoming.note('left_out', reason.subject, reason.message);
      if (!place) continue;
      await copyFile(incoming.folder, path, home.root, place);
      if (isSkill(place)) incoming.count('skills');
      else if (areaOf(place) === 'memory') incoming.count('memories');
      else if (areaOf(place) === 'files') incoming.count('files');
    }
  }

  private async takePersona(incoming: Incoming, home: BotHome): Promise<void> {
    const persona = storableText((await incoming.readText(STOCK_FILES.persona)) ?? '');
    if (!persona.trim()) return;
    if (persona.length > MAX_PERSONA_LENGTH) {
      await home.work.write(STOCK_FILES.persona, persona);
      const fix = `It is under Files as ${STOCK_FILES.persona}: shorten it, and paste it into the settings.`;
      throw tooLarge('persona_too_long', `A persona can have ${MAX_PERSONA_LENGTH} characters.`, fix);
    }
    await this.change(incoming, { persona });
    incoming.count('persona');
  }

  private async takeTimeZone(incoming: Incoming): Promise<void> {
    const written = (await incoming.readConfig()).get('timezone');
    const { data: timeZone } = TimeZone.safeParse(written);
    if (timeZone) await this.change(incoming, { timeZone });
    else if (written) {
      const shown = JSON.stringify(written).slice(0, 80);
      incoming.note(
        'left_out',
        'The time zone',
        `${shown} is not a time zone. Choose one in the bot's settings.`,
      );
    }
  }

  private async change(incoming: Incoming, data: Partial<Bot>): Promise<void> {
    const { workspaceId, botId } = incoming.held;
    incoming.bot = await this.changes.commit(workspaceId, (tx, affects) => {
      affects(botId);
      return tx.bot.update({ where: { id: botId }, data });
    });
  }
}

/** Two histories cannot be joined, and the one that a bot has must not be lost. */
function requireNewBot(held: HeldBot): Promise<Bot> {
  return held.fenced(async (tx) => {
    if (await tx.run.findFirst({ where: { botId: held.botId }, select: { id: true } })) {
      throw conflict(
        'bot_in_use',
        'This bot already has a history, which an import would replace.',
        'Import into a new bot.',
      );
    }
    return tx.bot.findUniqueOrThrow({ where: { id: held.botId } });
  });
}

function noteSettings(incoming: Incoming): void {
  const { variables, usedVariables } = incoming;
  const unused = Object.keys(variables).filter((name) => variables[name] && !usedVariables.has(name));
  if (unused.length > 0) {
    const message = `Only keys that an MCP server uses move in. Where still needed, enter these again: ${unused.slice(0, 100).join(', ')}.`;
    incoming.note('value', STOCK_FILES.variables, message);
  }
  incoming.note(
    'review',
    'Model, tools and chat platforms',
    "These are set in Roost, not taken from Hermes's config.yaml.",
  );
}
