import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { conflict } from '#errors';
import type { BrowserPrograms } from '#hermes';
import { Log, Settings } from '#platform';
import {
  BrowserSettings,
  chosenChromium,
  ensureAgentBrowser,
  ensureAgentPrograms,
  ensureChromium,
  folderToMount,
} from '#toolchain';

/** Plans are made in transactions, which must not wait long. */
const DRIVER_WAIT_MS = 30_000;

/** This machine's browser for bots. */
@Injectable()
export class BrowserSetup {
  private readonly chosen: string | undefined;
  private driver: Promise<string | undefined> | undefined;

  constructor(
    settings: Settings,
    private readonly log: Log,
  ) {
    this.chosen = settings.read(BrowserSettings).ROOST_CHROMIUM;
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
  async programs(): Promise<BrowserPrograms | undefined> {
    const chromium = this.chromium();
    if (!chromium) return undefined;
    this.driver ??= this.installDriver();
    const agentBrowser = await Promise.race([this.driver, delay(DRIVER_WAIT_MS, undefined, { ref: false })]);
    return agentBrowser ? { agentBrowser, chromium, folder: folderToMount(chromium) } : undefined;
  }

  private async installDriver(): Promise<string | undefined> {
    try {
      return await ensureAgentBrowser(await ensureAgentPrograms(this.progress), this.progress);
    } catch (error) {
      this.log.warn('bots have no browser until this worker restarts: its driver could not be installed', {
        error,
      });
      return undefined;
    }
  }

  private readonly progress = (line: string): void => this.log.info(line);
}
