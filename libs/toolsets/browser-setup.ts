import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { conflict } from '#errors';
import { type AgentSettings, useBrowser } from '#hermes';
import { Log, Settings } from '#platform';
import {
  BrowserSettings,
  chosenChromium,
  ensureAgentBrowser,
  ensureAgentPrograms,
  ensureChromium,
  folderToMount,
  type TrustingChromium,
  trustingChromium,
} from '#toolchain';

/** Plans are made in transactions, which must not wait long. */
const DRIVER_WAIT_MS = 30_000;

interface Prepared {
  agentBrowser: string;
  trusting: TrustingChromium | undefined;
}

/** This machine's browser for bots. */
@Injectable()
export class BrowserSetup {
  private readonly chosen: string | undefined;
  private readonly caFile: string | undefined;
  private prepared: Promise<Prepared | undefined> | undefined;

  constructor(
    settings: Settings,
    private readonly log: Log,
  ) {
    const read = settings.read(BrowserSettings.extend({ ROOST_CA_FILE: z.string().optional() }));
    this.chosen = read.ROOST_CHROMIUM;
    this.caFile = read.ROOST_CA_FILE;
  }

  chromium(): string | undefined {
    return chosenChromium(this.chosen);
  }

  async install(): Promise<void> {
    if (this.chosen === 'none')
      throw conflict('browser_off', 'ROOST_CHROMIUM is set to none.', 'Unset it, and restart Roost.');
    if (!this.chosen) await ensureChromium(this.progress);
  }

  /** Installs the driver on first use. Without it bots still run, only without a browser. */
  prepare(): Promise<Prepared | undefined> {
    const chromium = this.chromium();
    return chromium ? (this.prepared ??= this.installFor(chromium)) : Promise.resolve(undefined);
  }

  async addTo(settings: AgentSettings): Promise<void> {
    const chromium = this.chromium();
    const prepared = await Promise.race([this.prepare(), delay(DRIVER_WAIT_MS, undefined, { ref: false })]);
    if (!chromium || !prepared) return;
    const { agentBrowser, trusting } = prepared;
    useBrowser(settings, {
      agentBrowser,
      chromium: trusting?.program ?? chromium,
      folder: folderToMount(chromium),
    });
    settings.mounts = [...(settings.mounts ?? []), ...(trusting?.mounts ?? [])];
    settings.files = { ...settings.files, ...trusting?.files };
  }

  private async installFor(chromium: string): Promise<Prepared | undefined> {
    const without =
      (what: string) =>
      (error: unknown): undefined => {
        this.log.warn(`${what} until this worker restarts: a program could not be installed`, { error });
      };
    const agentBrowser = await ensureAgentPrograms(this.progress)
      .then((prefix) => ensureAgentBrowser(prefix, this.progress))
      .catch(without('bots have no browser'));
    if (!agentBrowser) return undefined;
    const trusting = await trustingChromium(chromium, this.caFile, this.progress).catch(
      without("bots' browsers do not trust the operator's authorities"),
    );
    return { agentBrowser, trusting };
  }

  private readonly progress = (line: string): void => this.log.info(line);
}
