import { extname } from 'node:path';
import { v7 as newId } from 'uuid';
import { quoted } from '#approvals';
import { type IncomingFile, PLATFORM_NAMES } from '#chat-platforms';
import type { Attachment } from '#contracts/conversations';
import { AttachmentService } from '#conversations';
import { conflict } from '#errors';
import type { CurrentRun } from '#helper';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';
import { type TurnHook, turnHooks } from '#runs';
import { SpeechToText } from '#toolsets';

/** What a voice note is called among a run's files, before its extension. */
const VOICE_NOTE = 'voice-note';

const isFromChat = (origin: string): boolean => PLATFORM_NAMES.some((name) => name === origin);

/** A voice note counts as its sender's own words, so no other file may have its name. */
export function attachmentName({ kind, name }: IncomingFile): string {
  if (kind === 'voice') return VOICE_NOTE + (extname(name) || '.ogg');
  return name.replaceAll(`${VOICE_NOTE}.`, 'voice_note.');
}

export function isVoiceNote(origin: string, { name }: Attachment): boolean {
  return isFromChat(origin) && name.startsWith(`${VOICE_NOTE}.`);
}

/** Transcribes as part of the run, so that the cost is the run's and a slow provider holds up no other chat. */
@Extends(turnHooks)
export class VoiceNotes implements TurnHook {
  constructor(
    private readonly speech: SpeechToText,
    private readonly attachments: AttachmentService,
  ) {}

  async beforeTurn(bot: HeldBot, run: CurrentRun): Promise<string[]> {
    const { origin } = run.info;
    if (!isFromChat(origin)) return [];
    const stored = await bot.fenced((tx) => tx.run.findUnique({ where: { id: run.info.id } }));
    const files = (stored?.attachments ?? []) as Attachment[];
    const notes: string[] = [];
    for (const { id } of files.filter((file) => isVoiceNote(origin, file))) {
      const heard = await this.speech.transcribe(bot, await this.attachments.read(bot.workspaceId, id), run);
      if (heard === undefined) {
        const fix = 'Type your message, or ask the operator to set up speech to text.';
        throw conflict('no_transcription', 'This Roost cannot listen to voice notes.', fix);
      }
      run.show({ id: newId(), type: 'notice', text: `The voice note said: “${heard}”` });
      notes.push(`the message below is a voice note, which says ${quoted(heard)}`);
    }
    return notes;
  }
}
