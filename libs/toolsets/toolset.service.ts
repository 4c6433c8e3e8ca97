import { Injectable } from '@nestjs/common';
import { freeName } from '#app-connections';
import { BotChanges } from '#bots';
import { ConnectionService } from '#connections';
import { type HomeAssistantSettings, type Toolset, ToolsetName, TOOLSETS } from '#contracts/toolsets';
import { type Bot, TenantDb, type Tx } from '#db';
import { RoostError } from '#errors';
import type { Member } from '#http';
import type { BotRef } from '#leases';
import { ModelStore } from '#models';
import { BrowserSetup } from './browser-setup.ts';
import { HOME_ASSISTANT, homeAssistantOf } from './home-assistant.ts';
import { switchedOff } from './switches.ts';

const NEEDS = {
  browser: "The operator must install Chromium's headless shell.",
  search: 'The operator must add SearXNG, Brave or Tavily.',
  speech: 'The operator must add a speech provider.',
  images: 'The operator must add an image provider.',
  vision: 'It needs a model that can see images.',
  'home-assistant': "It needs your Home Assistant's address and a long-lived access token.",
};

@Injectable()
export class ToolsetService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly models: ModelStore,
    private readonly connections: ConnectionService,
    private readonly browser: BrowserSetup,
  ) {}

  list({ workspaceId, botId }: BotRef): Promise<Toolset[]> {
    return this.db.run(workspaceId, async (tx) =>
      this.of(tx, await tx.bot.findUniqueOrThrow({ where: { id: botId } })),
    );
  }

  async of(tx: Tx, bot: Bot): Promise<Toolset[]> {
    const off = await switchedOff(tx, { botId: bot.id });
    const present = new Set((await tx.toolProvider.findMany()).map(({ purpose }) => purpose));
    if (this.browser.chromium()) present.add('browser');
    if (await this.canSee(tx, bot)) present.add('vision');
    if (await homeAssistantOf(tx, bot.id)) present.add('home-assistant');
    const needs: Partial<Record<ToolsetName, string>> = NEEDS;
    return ToolsetName.options.map((name) => ({
      name,
      ...TOOLSETS[name],
      enabled: !off.has(name),
      needs: present.has(name) ? null : (needs[name] ?? null),
    }));
  }

  switch({ workspaceId, botId }: BotRef, toolset: ToolsetName, enabled: boolean): Promise<void> {
    const row = { workspaceId, botId, toolset };
    return this.changes.commit(workspaceId, async (tx, affects) => {
      if (enabled) await tx.switchedOffToolset.deleteMany({ where: row });
      else await tx.switchedOffToolset.createMany({ data: row, skipDuplicates: true });
      affects(botId);
    });
  }

  /** As a connection, it gets the same approvals, network rules and page as any other. */
  async connectHomeAssistant(
    owner: Member,
    botId: string,
    kindSettings: HomeAssistantSettings,
  ): Promise<{ connectionId: string }> {
    const name = freeName(HOME_ASSISTANT, '-', await this.connections.names(owner));
    const { id } = await this.connections.create(owner, {
      name,
      kind: HOME_ASSISTANT,
      kindSettings,
      botIds: [botId],
    });
    return { connectionId: id };
  }

  private async canSee(tx: Tx, bot: Bot): Promise<boolean> {
    try {
      return (await this.models.resolve(tx, bot.workspaceId, bot.modelId)).vision;
    } catch (error) {
      if (error instanceof RoostError) return false;
      throw error;
    }
  }
}
