import type { Message, Update, User } from 'grammy/types';
import { incomingFile } from '../files.ts';
import type { ChatEvent, IncomingFile, Sender, SentMessage } from '../types.ts';
import { richText } from './rich-text.ts';

const senderOf = (user: User): Sender => ({
  id: String(user.id),
  name: [user.first_name, user.last_name].filter(Boolean).join(' '),
});

export function locate(
  message: Pick<Message, 'chat' | 'message_id' | 'is_topic_message' | 'message_thread_id'>,
): SentMessage {
  // Outside topics, a plain reply has a thread id too, to which nothing can be sent.
  const thread = message.is_topic_message ? String(message.message_thread_id) : undefined;
  return { chat: String(message.chat.id), thread, messageId: String(message.message_id) };
}

function filesOf(message: Message): IncomingFile[] {
  const photo = message.photo?.at(-1);
  if (photo) {
    return [
      incomingFile(
        { ref: photo.file_id, name: 'photo.jpg', mimeType: 'image/jpeg', size: photo.file_size },
        false,
      ),
    ];
  }
  const file: Message['document'] =
    message.voice ?? message.document ?? message.audio ?? message.video ?? message.video_note;
  if (!file) return [];
  const name =
    file.file_name ??
    (message.voice ? 'voice.ogg' : (message.video ?? message.video_note) ? 'video.mp4' : 'file');
  return [
    incomingFile(
      { ref: file.file_id, name, mimeType: file.mime_type, size: file.file_size },
      !!message.voice,
    ),
  ];
}

/** Removes mentions of the bot, and spells out the address behind a linked word. */
function readText(message: Message, bot: User): { text: string; mentioned: boolean } {
  const handle = `@${bot.username}`.toLowerCase();
  if (message.rich_message) {
    const whole = richText(message.rich_message.blocks);
    const rest = whole.replace(new RegExp(`\\B${handle}\\b ?`, 'gi'), '');
    return { text: rest.trim(), mentioned: rest !== whole };
  }
  let text = message.text ?? message.caption ?? '';
  let mentioned = false;
  const entities = message.entities ?? message.caption_entities ?? [];
  for (const entity of entities.toSorted((a, b) => b.offset - a.offset)) {
    const end = entity.offset + entity.length;
    const names = text.slice(entity.offset, end).toLowerCase().endsWith(handle);
    if (entity.type === 'text_link') text = `${text.slice(0, end)} (${entity.url})${text.slice(end)}`;
    else if (entity.type === 'text_mention') mentioned ||= entity.user.id === bot.id;
    else if (names && (entity.type === 'mention' || entity.type === 'bot_command')) {
      const rest = text.slice(end);
      text = text.slice(0, end - handle.length) + (entity.type === 'mention' ? rest.replace(/^ /, '') : rest);
      mentioned = true;
    }
  }
  return { text: text.trim(), mentioned };
}

export function toEvent({ message, callback_query: press }: Update, bot: User): ChatEvent | undefined {
  if (press?.message && press.data) {
    return {
      type: 'button',
      id: `press:${press.id}`,
      ...locate(press.message),
      sender: senderOf(press.from),
      private: press.message.chat.type === 'private',
      value: press.data,
      ref: press.id,
    };
  }
  // With `sender_chat`, the writer is a channel or an anonymous admin, and `from` is a stand-in.
  if (!message?.from || message.from.is_bot || message.sender_chat) return undefined;
  const { text, mentioned } = readText(message, bot);
  const files = filesOf(message);
  if (!text && !mentioned && files.length === 0) return undefined;
  const isPrivate = message.chat.type === 'private';
  // Every message in a topic counts as a reply to the notice that opened the topic.
  const repliesToBot =
    message.reply_to_message?.from?.id === bot.id && !message.reply_to_message.forum_topic_created;
  return {
    type: 'message',
    id: `${message.chat.id}:${message.message_id}`,
    ...locate(message),
    sender: senderOf(message.from),
    private: isPrivate,
    chatName: message.chat.title,
    addressed: isPrivate || mentioned || repliesToBot,
    text,
    files,
    sentAt: new Date(message.date * 1000).toISOString(),
  };
}
