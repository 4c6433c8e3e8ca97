import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { indexWords } from '#conversations';
import { type Bot, storableText, type Tx } from '#db';
import { adoptHistory, type BotHome, HermesHost, HISTORY_PATH, type PastSession, STOCK_FILES } from '#hermes';
import { removeSidecars } from '#homes';
import { BotControl, writeHistoryMark } from '#runs';
import type { ConfinedFolder } from '#sandbox';
import { copyFile } from './copy-file.ts';
import type { Incoming } from './parts.ts';

const TITLE_LENGTH = 80;
const PROBLEMS = {
  newer:
    'It comes from a newer Hermes than this Roost runs. Keep your backup, and import it again after an upgrade.',
  unreadable: 'Its database cannot be read. Make the archive again with `hermes backup`.',
};

/** Gives a bot Hermes's own history, and shows its sessions as conversations that can be continued. */
@Injectable()
export class HistoryImporter {
  constructor(
    private readonly host: HermesHost,
    private readonly control: BotControl,
  ) {}

  async import(incoming: Incoming, home: BotHome, scratch: ConfinedFolder): Promise<void> {
    const { held, bot, folder } = incoming;
    const name = STOCK_FILES.history;
    if ((await folder.stat(name))?.kind !== 'file') return;
    // A folder that was archived while Hermes ran has its latest messages in the log.
    for (const path of [name, `${name}-wal`]) {
      if ((await folder.stat(path))?.kind === 'file') await copyFile(folder, path, scratch, path);
    }
    const history = await adoptHistory(this.host.agentPrefix, scratch);
    if (history.problem) return incoming.note('left_out', 'The history', PROBLEMS[history.problem]);

    await this.control.sleep(held);
    await removeSidecars(home.root, HISTORY_PATH);
    await copyFile(scratch, name, home.root, HISTORY_PATH);
    for (const session of history.sessions) {
      const conversationId = await held.fenced((tx) => addConversation(tx, bot, session));
      await writeHistoryMark(home, conversationId, {
        version: 1,
        sessionId: session.id,
        seq: session.turns.length,
      });
    }
    incoming.count('conversations', history.sessions.length);
    const unlisted = history.total - history.sessions.length;
    if (unlisted > 0)
      incoming.note(
        'left_out',
        `${unlisted} older conversations`,
        'They are not listed, but the bot can still search them.',
      );
  }
}

async function addConversation(
  tx: Tx,
  { id: botId, workspaceId, ownerId }: Bot,
  session: PastSession,
): Promise<string> {
  const { name: authorName } = await tx.user.findUniqueOrThrow({ where: { id: ownerId } });
  // Lists go by id, so each turn's id has its own time, and is later than the one before it.
  let latest = 0;
  const turns = session.turns.map(({ at, text, reply }) => {
    latest = Math.max(latest + 1, at.getTime());
    return { id: newId({ msecs: latest }), at, text: storableText(text), reply: storableText(reply) };
  });
  const firstWords = turns[0]?.text.replace(/\s+/g, ' ').slice(0, TITLE_LENGTH) ?? '';
  const conversation = await tx.conversation.create({
    data: {
      id: newId(),
      workspaceId,
      botId,
      starterId: ownerId,
      source: 'chat',
      title: storableText(session.title || firstWords),
      lastSeq: turns.length,
      activityId: turns.at(-1)?.id ?? newId(),
      updatedAt: new Date(latest),
    },
  });
  const shared = {
    workspaceId,
    botId,
    conversationId: conversation.id,
    origin: 'chat',
    authorId: ownerId,
    authorName,
    status: 'succeeded',
  };
  await tx.run.createMany({
    data: turns.map(({ id, at, text }, index) => ({
      ...shared,
      id,
      seq: index + 1,
      text,
      createdAt: at,
      startedAt: at,
      finishedAt: at,
    })),
  });
  await tx.runPart.createMany({
    data: turns
      .filter(({ reply }) => reply)
      .map(({ id: runId, reply: text }) => {
        const id = newId();
        return { id, workspaceId, runId, position: 0, body: { id, type: 'text', text } };
      }),
  });
  await indexWords(tx, conversation, conversation.title, true);
  await indexWords(tx, conversation, turns.map(({ text, reply }) => `${text} ${reply}`).join(' '));
  return conversation.id;
}
