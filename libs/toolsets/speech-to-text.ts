import { Injectable } from '@nestjs/common';
import { lookup } from 'mime-types';
import { z } from 'zod';
import { tooLarge } from '#errors';
import type { CurrentRun } from '#helper';
import { defuse, HermesHost } from '#hermes';
import type { HeldBot } from '#leases';
import { Meter } from '#usage';
import { ToolProviderClient } from './providers/provider-client.ts';
import { ProviderStore } from './providers/provider-store.ts';

const MAX_AUDIO_MEGABYTES = 25;

/** The operator's speech-to-text. Worker only. */
@Injectable()
export class SpeechToText {
  constructor(
    private readonly providers: ProviderStore,
    private readonly client: ToolProviderClient,
    private readonly meter: Meter,
    private readonly host: HermesHost,
  ) {}

  /** Undefined if the operator has no provider. It is charged to the bot, and to `run` if there is one. */
  async transcribe(
    bot: HeldBot,
    audio: { name: string; content: Uint8Array },
    run?: CurrentRun,
  ): Promise<string | undefined> {
    const provider = await this.providers.find('transcription');
    if (!provider) return undefined;
    if (audio.content.length > MAX_AUDIO_MEGABYTES * 2 ** 20)
      throw tooLarge(
        'audio_too_large',
        `Audio can be at most ${MAX_AUDIO_MEGABYTES} MB.`,
        'Send a shorter recording.',
      );
    const body = new FormData();
    body.set('model', provider.model ?? '');
    // Providers tell the format by the name, and not all know these names for Ogg.
    const name = audio.name.replace(/\.(oga|opus)$/i, '.ogg');
    body.set('file', new Blob([new Uint8Array(audio.content)], { type: lookup(name) || '' }), name);
    const caller = {
      bot,
      home: this.host.home(bot.botId),
      conversationId: run?.info.conversationId,
      run,
      latestRun: run?.info,
    };
    const { text } = await this.meter.charge(
      caller,
      { label: 'Transcription', dollars: provider.dollars },
      () =>
        this.client.json(provider, { path: '/audio/transcriptions', body }, z.object({ text: z.string() })),
    );
    return defuse(text.trim());
  }
}
