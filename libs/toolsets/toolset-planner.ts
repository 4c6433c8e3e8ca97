import type { OnModuleInit } from '@nestjs/common';
import { z } from 'zod';
import type { ToolsetName } from '#contracts/toolsets';
import type { Bot, Tx } from '#db';
import { ROOST_TOOLS, roostTools } from '#helper';
import * as hermes from '#hermes';
import { Extends, Extensions, Settings } from '#platform';
import { type AgentPlan, type AgentPlanner, agentPlanners } from '#runs';
import { packageSources } from '#toolchain';
import { BrowserSetup } from './browser-setup.ts';
import { homeAssistantOf } from './home-assistant.ts';
import { ToolsetService } from './toolset.service.ts';
import { VariableService } from './variable.service.ts';
import { SEARCH_ENDPOINT } from './web/search-endpoint.ts';

/** Hermes's names for the toolsets that need nothing from the helper. */
const PLAIN_TOOLSETS: [ToolsetName, string][] = [
  ['terminal', 'terminal'],
  ['files', 'file'],
  ['code', 'code_execution'],
  ['vision', 'vision'],
  ['skills', 'skills'],
  ['memory', 'memory'],
  ['history', 'session_search'],
  ['todos', 'todo'],
  ['delegation', 'delegation'],
];

@Extends(agentPlanners)
export class ToolsetPlanner implements AgentPlanner, OnModuleInit {
  private readonly caFile: string | undefined;

  constructor(
    private readonly toolsets: ToolsetService,
    private readonly variables: VariableService,
    private readonly browser: BrowserSetup,
    private readonly extensions: Extensions,
    settings: Settings,
  ) {
    this.caFile = settings.read(z.object({ ROOST_CA_FILE: z.string().optional() })).ROOST_CA_FILE;
  }

  /** Started now, so that the first message does not wait for them. A plan reports any failure. */
  onModuleInit(): void {
    void Promise.allSettled([this.browser.prepare(), packageSources()]);
  }

  async plan(tx: Tx, bot: Bot, { settings }: AgentPlan): Promise<void> {
    const usable = (await this.toolsets.of(tx, bot)).filter(({ enabled, needs }) => enabled && !needs);
    const has = (name: ToolsetName): boolean => usable.some((toolset) => toolset.name === name);
    const { env, files } = await packageSources(this.caFile);
    settings.env = { ...settings.env, ...env };
    settings.files = { ...settings.files, ...files };
    hermes.useVariables(
      settings,
      await this.variables.open(tx, { workspaceId: bot.workspaceId, botId: bot.id }),
    );

    settings.toolsets = PLAIN_TOOLSETS.filter(([name]) => has(name)).map(([, toolset]) => toolset);
    hermes.useSearch(settings, has('search') ? SEARCH_ENDPOINT : undefined);
    if (has('extraction')) hermes.useExtraction(settings);
    if (has('speech')) hermes.useSpeech(settings);
    if (has('images')) hermes.useImages(settings);
    if (has('browser')) await this.browser.addTo(settings);
    const homeAssistant = has('home-assistant') && (await homeAssistantOf(tx, bot.id));
    if (homeAssistant) hermes.useHomeAssistant(settings, homeAssistant);
    if (this.extensions.of(roostTools).some(({ name }) => name === 'cronjob'))
      hermes.useSchedules(settings, ROOST_TOOLS);
  }
}
