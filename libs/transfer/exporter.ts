import type { FileHandle } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { stringify } from 'yaml';
import { type ArchiveFile, writeZip } from '#archives';
import { HermesHost, HISTORY_PATH, placeInStock, releaseHistory, STOCK_FILES } from '#hermes';
import { HomeEdits, SavedFiles } from '#homes';
import type { HeldBot } from '#leases';
import { Extensions } from '#platform';
import { Outgoing, transferParts } from './parts.ts';

const STEPS = `# Run this bot with Hermes Agent

1. Run \`hermes import\` on this archive, or unpack it and set HERMES_HOME to the folder.
2. Choose a model with \`hermes model\`.
3. Fill in the variables in \`.env\`. No key or sign-in was exported.

The bot's working folder is \`workspace\`. Links and hidden files at the top of its home were left out.
`;

/** Writes a bot as the ZIP that `hermes backup` would have made of it. */
@Injectable()
export class Exporter {
  constructor(
    private readonly saved: SavedFiles,
    private readonly edits: HomeEdits,
    private readonly host: HermesHost,
    private readonly extensions: Extensions,
  ) {}

  async export(held: HeldBot): Promise<Readable> {
    const bot = await held.fenced((tx) => tx.bot.findUniqueOrThrow({ where: { id: held.botId } }));
    const outgoing = new Outgoing(held, bot);
    outgoing.config.timezone = bot.timeZone;
    for (const part of this.extensions.of(transferParts)) await part.export(outgoing);

    const saved = await this.saved.of(held);
    const files = saved.flatMap((file) => {
      const path = placeInStock(file.path);
      return path ? { ...file, path } : [];
    });
    const stored = saved.find(({ path }) => path === HISTORY_PATH);
    const history = stored && (await this.portable(stored, outgoing));
    if (history)
      files.push({
        path: STOCK_FILES.history,
        mode: 0o600,
        content: () => history.createReadStream({ autoClose: false }),
      });
    return writeZip([...generatedFiles(outgoing), ...files]).once('close', () => void history?.close());
  }

  /** The handle outlives the scratch folder. */
  private portable(history: ArchiveFile, outgoing: Outgoing): Promise<FileHandle> {
    return this.edits.withScratch(async (scratch) => {
      await scratch.write(STOCK_FILES.history, Readable.from(history.content()));
      if (!(await releaseHistory(this.host.agentPrefix, scratch)))
        outgoing.notes.push('The history, state.db, may be damaged.');
      return scratch.open(STOCK_FILES.history);
    });
  }
}

function generatedFiles({ bot, config, files, notes, variables }: Outgoing): ArchiveFile[] {
  const texts = new Map([
    ['README.md', STEPS + notes.map((note) => `\n- ${note}`).join('')],
    [STOCK_FILES.config, stringify(config, { version: '1.1', aliasDuplicateObjects: false })],
    [
      STOCK_FILES.variables,
      [
        '# Values for the placeholders in config.yaml, and for skills and commands.',
        ...[...variables].map((name) => `${name}=`),
        '',
      ].join('\n'),
    ],
    ...files,
  ]);
  if (bot.persona) texts.set(STOCK_FILES.persona, bot.persona);
  return [...texts].map(([path, text]) => ({ path, mode: 0o600, content: () => [Buffer.from(text)] }));
}
