import { Body, Controller, Delete, Get, Param, Post, Put } from '@nestjs/common';
import { ProviderSettings, Purpose, ToolSetup } from '#contracts/toolsets';
import { Requires, Returns, ReturnsNothing } from '#http';
import { BrowserSetup } from '../browser-setup.ts';
import { ToolProviderClient } from './provider-client.ts';
import { ProviderStore } from './provider-store.ts';
import { search } from './search.ts';

@Controller('api/admin/tools')
export class ToolProviderController {
  constructor(
    private readonly providers: ProviderStore,
    private readonly client: ToolProviderClient,
    private readonly browser: BrowserSetup,
  ) {}

  @Get()
  @Requires('admin', { operator: true })
  @Returns(ToolSetup)
  async show(): Promise<ToolSetup> {
    return { providers: await this.providers.list(), chromium: this.browser.chromium() ?? null };
  }

  @Put('providers/:purpose')
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  async set(
    @Param('purpose', { schema: Purpose }) purpose: Purpose,
    @Body({ schema: ProviderSettings }) settings: ProviderSettings,
  ): Promise<void> {
    const provider = await this.providers.complete(purpose, settings);
    // A trial of the others would cost real money.
    if (purpose === 'search') await search(this.client, provider, { query: 'example', limit: 1 });
    await this.providers.save(provider);
  }

  @Delete('providers/:purpose')
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  remove(@Param('purpose', { schema: Purpose }) purpose: Purpose): Promise<void> {
    return this.providers.remove(purpose);
  }

  @Post('browser')
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  async installBrowser(): Promise<void> {
    await this.browser.install();
    await this.providers.replanEveryBot();
  }
}
