import { InteractionResponseType, MessageFlags, Routes } from 'discord-api-types/v10';
import { isRefusal } from '../chat-error.ts';
import { shorten } from '../text.ts';
import type { ButtonPress } from '../types.ts';
import { call, type Request } from './client.ts';
import { escape } from './format.ts';

function respond(request: Request, press: ButtonPress, body: object): Promise<void> {
  const [, id = '', token = ''] = press.ref.split('/');
  return call.once(() => request('Post', Routes.interactionCallback(id, token), { body, auth: false }));
}

/** Too late or already answered makes no difference: the press is stored either way. */
export async function acknowledge(request: Request, press: ButtonPress): Promise<void> {
  await respond(request, press, { type: InteractionResponseType.DeferredMessageUpdate }).catch(() => {});
}

/** A press takes one response. The note is that response if it comes first, and otherwise a follow-up. */
export async function answerPress(request: Request, press: ButtonPress, note: string): Promise<void> {
  const [application = '', , token = ''] = press.ref.split('/');
  const data = {
    content: escape(shorten(note, 200)),
    allowed_mentions: { parse: [] },
    flags: MessageFlags.Ephemeral | MessageFlags.SuppressEmbeds,
  };
  try {
    await respond(request, press, { type: InteractionResponseType.ChannelMessageWithSource, data });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    await call.once(() => request('Post', Routes.webhook(application, token), { body: data, auth: false }));
  }
}
