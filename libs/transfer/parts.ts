import { type Document, parseDocument } from 'yaml';
import type { ChecklistItem, ImportReport } from '#contracts/transfer';
import type { Bot } from '#db';
import { RoostError } from '#errors';
import { STOCK_FILES } from '#hermes';
import type { HeldBot } from '#leases';
import { decodeText } from '#mcp-client';
import { extensionPoint } from '#platform';
import type { ConfinedFolder } from '#sandbox';

const MAX_TEXT_BYTES = 4 * 2 ** 20;
const MAX_CHECKLIST_ITEMS = 300;

/** An import that is under way. */
export class Incoming {
  readonly report: ImportReport = { imported: {}, checklist: [] };
  /** From `.env`. The checklist names those that no part adds to `usedVariables`. */
  variables: Record<string, string> = {};
  readonly usedVariables = new Set<string>();

  constructor(
    readonly held: HeldBot,
    public bot: Bot,
    /** The unpacked Hermes folder. */
    readonly folder: ConfinedFolder,
  ) {}

  /** Undefined if the folder has no such file. */
  async readText(path: string): Promise<string | undefined> {
    if ((await this.folder.stat(path))?.kind !== 'file') return undefined;
    return decodeText(await this.folder.read(path, MAX_TEXT_BYTES), path);
  }

  async readConfig(): Promise<Document> {
    const text = (await this.readText(STOCK_FILES.config)) ?? '';
    // Hermes's parser ends a line at a lone CR, and this one does not.
    return parseDocument(text.replace(/\r\n?/g, '\n'), { uniqueKeys: false });
  }

  /** `things` is a plural, such as `schedules`. */
  count(things: string, number = 1): void {
    if (number > 0) this.report.imported[things] = (this.report.imported[things] ?? 0) + number;
  }

  note(kind: ChecklistItem['kind'], subject: string, message: string): void {
    const { checklist } = this.report;
    if (checklist.length > MAX_CHECKLIST_ITEMS) return;
    if (checklist.some((item) => item.subject === subject && item.message === message)) return;
    const more = {
      kind: 'review',
      subject: 'More',
      message: `This list stops at ${MAX_CHECKLIST_ITEMS} items.`,
    } as const;
    checklist.push(checklist.length < MAX_CHECKLIST_ITEMS ? { kind, subject, message } : more);
  }

  /** If `work` is refused, the checklist says why and the import goes on. */
  async attempt(subject: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof RoostError) || !this.held.isCurrent()) throw error;
      this.note('left_out', subject, `${error.message} ${error.fix}`);
    }
  }
}

/** An export that is being put together. Nothing secret may go into it. */
export class Outgoing {
  /** Becomes config.yaml. */
  readonly config: Record<string, unknown> = {};
  /** Further files of the Hermes folder, by path. */
  readonly files = new Map<string, string>();
  /** Lines for the archive's README. */
  readonly notes: string[] = [];
  readonly variables = new Set<string>();

  constructor(
    readonly held: HeldBot,
    readonly bot: Bot,
  ) {}

  /** What to write in a secret's place. The variable is listed in `.env`, for the owner to fill in. */
  placeholder(...words: string[]): string {
    const name = words
      .join('_')
      .toUpperCase()
      .replace(/\W+/g, '_')
      .replace(/^(?=\d)/, '_');
    this.variables.add(name);
    return `\${${name}}`;
  }
}

/** One feature's share of moving a bot in and out. It runs on the bot's worker, after the files have arrived. */
export interface TransferPart {
  /** As the checklist names it, such as "MCP servers". */
  readonly title: string;
  import(incoming: Incoming): Promise<void>;
  export(outgoing: Outgoing): Promise<void>;
}

export const transferParts = extensionPoint<TransferPart>();
