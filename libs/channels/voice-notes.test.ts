import { expect, test } from 'vitest';
import { attachmentName, isVoiceNote } from './voice-notes.ts';

const stored = (name: string) => ({ id: '', name, mimeType: '', size: 0 });
const sent = (kind: 'voice' | 'file', name: string) =>
  stored(attachmentName({ kind, name, mimeType: '', ref: '' }));

test('only what was spoken in a chat is a voice note, whatever another file is called', () => {
  expect(isVoiceNote('telegram', sent('voice', 'audio.oga'))).toBe(true);
  expect(isVoiceNote('telegram', sent('file', 'voice-note.pdf'))).toBe(false);
  expect(isVoiceNote('web', stored('voice-note.pdf'))).toBe(false);
});
