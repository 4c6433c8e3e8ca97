import { messageOf } from '#errors';
import type { Ports } from '../ports.ts';
import type { Redactor } from '../redactor.ts';
import type { ServerEntry } from '../server-entry.ts';
import { Catalog } from '../tools/catalog.ts';
import { type Listing, listTools, originOf } from './discover.ts';
import type { Session } from './session.ts';

/** Notifications within this time share one refresh. */
const BURST_MS = 50;
/** Also the pace for a server that announces a change whenever it is listed. */
const SHORTEST_GAP_MS = 1000;

export interface ToolListHost {
  alias: string;
  entry: ServerEntry;
  ports: Ports;
  redactor: Redactor;
  session(): Session | undefined;
  onChanged(): void;
  onFailed(session: Session, error: unknown): void;
}

/** A server's tools as last known: saved, listed on connecting, or relisted after a change. */
export class ToolList {
  catalog: Catalog | undefined;
  skipped: string[] = [];
  /** The server has announced a change that `catalog` may not show yet. */
  stale = false;
  private announcements = 0;
  private listedAt = 0;
  private timer: NodeJS.Timeout | undefined;
  private refreshing: Promise<void> | undefined;
  private saving: Promise<void> = Promise.resolve();

  constructor(private readonly host: ToolListHost) {}

  /** A saved list only saves time, so one that is unreadable or another server's is ignored. */
  async loadSaved(): Promise<void> {
    const { alias, entry, ports } = this.host;
    try {
      const saved = await ports.toolStore?.load();
      if (saved?.version !== 1 || saved.origin !== originOf(entry)) return;
      this.catalog = new Catalog(alias, saved, entry.tools);
    } catch (error) {
      return this.warn('read', error);
    }
    this.host.onChanged();
  }

  /** Call before listing, so that a change announced meanwhile is not lost. */
  beginListing(): (listing: Listing) => void {
    const { announcements } = this;
    return ({ offer, skipped }) => {
      const catalog = new Catalog(this.host.alias, offer, this.host.entry.tools);
      this.skipped = skipped;
      this.stale = announcements !== this.announcements;
      if (this.stale) this.schedule();
      if (catalog.sameAs(this.catalog)) return;
      this.catalog = catalog;
      this.saving = this.saving
        .then(() => this.host.ports.toolStore?.save(offer))
        .catch((error: unknown) => this.warn('written', error));
      this.host.onChanged();
    };
  }

  announceChange(): void {
    this.announcements++;
    this.stale = true;
    this.schedule();
  }

  /** Lists again now, unless that is already under way. Never rejects. */
  refresh(): Promise<void> {
    this.cancelTimer();
    this.refreshing ??= this.relist().finally(() => {
      this.refreshing = undefined;
      if (this.stale && this.host.session()) this.schedule();
    });
    return this.refreshing;
  }

  close(): Promise<void> {
    this.cancelTimer();
    return this.saving;
  }

  private schedule(): void {
    const delay = Math.max(BURST_MS, this.listedAt + SHORTEST_GAP_MS - Date.now());
    this.timer ??= setTimeout(() => void this.refresh(), delay).unref();
  }

  private cancelTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private async relist(): Promise<void> {
    const session = this.host.session();
    if (!session) return;
    this.listedAt = Date.now();
    const accept = this.beginListing();
    try {
      const listing = await listTools(session, this.host.entry, this.host.redactor);
      if (session === this.host.session()) accept(listing);
    } catch (error) {
      this.host.onFailed(session, error);
    }
  }

  private warn(verb: string, error: unknown): void {
    this.host.ports.log?.(
      'warn',
      `The saved tool list could not be ${verb}: ${this.host.redactor.excerpt(messageOf(error))}`,
    );
  }
}
