import { basename } from 'node:path';
import { dataOf, fileBody, readEvents } from '#api-client';
import {
  type ConversationEvent,
  isFinal,
  MAX_ATTACHMENT_MEGABYTES,
  MAX_ATTACHMENTS,
  NewMessage,
  type Run,
} from '#contracts/conversations';
import { applyEvent } from '#contracts/transcript';
import { invalid } from '#errors';
import { readInputFile } from '../input.ts';
import { inWorkspace, type Session } from '../session.ts';
import type { Renderer } from './render.ts';
import { RunEvents } from './run-events.ts';

const CONVERSATION = '/api/workspaces/{workspaceId}/conversations/{conversationId}';
const RUN = '/api/workspaces/{workspaceId}/runs/{runId}';

export interface Upload {
  name: string;
  content: Buffer;
}

export async function readUploads(paths: string[]): Promise<Upload[]> {
  if (paths.length > MAX_ATTACHMENTS) {
    throw invalid(
      'too_many_files',
      `A message can have ${MAX_ATTACHMENTS} files.`,
      'Send the rest with another.',
    );
  }
  return Promise.all(
    paths.map(async (path) => ({
      name: basename(path),
      content: await readInputFile(path, MAX_ATTACHMENT_MEGABYTES),
    })),
  );
}

/** One conversation with a bot. A new one is made with its first message, so that none is left empty. */
export class Chat {
  conversationId: string | undefined;
  private sending: Promise<Run> | undefined;

  constructor(
    private readonly session: Session,
    private readonly botId: string,
  ) {}

  async resume(conversationId: string): Promise<void> {
    const params = inWorkspace(this.session, { conversationId });
    const { botId } = await dataOf(this.session.api.GET(CONVERSATION, { params }));
    if (botId !== this.botId) {
      throw invalid(
        'wrong_bot',
        'That conversation is with another bot.',
        'Name that bot, or start a new conversation.',
      );
    }
    this.conversationId = conversationId;
  }

  /** Sends a message and follows its run to the end. */
  async say(text: string, uploads: Upload[], render: Renderer): Promise<Run> {
    const { api } = this.session;
    const problem = NewMessage.safeParse({ text: uploads.length > 0 ? text.trim() || 'files' : text }).error
      ?.issues[0];
    if (problem) throw invalid('invalid_request', problem.message, 'Nothing was sent.');
    const params = inWorkspace(this.session, {
      conversationId: (this.conversationId ??= await this.start()),
    });
    const attachmentIds = await Promise.all(
      uploads.map((upload) => this.upload(params.path.conversationId, upload)),
    );

    const changes = new RunEvents();
    let run: Run | undefined;
    const stream = readEvents<ConversationEvent>((signal) =>
      api.GET(`${CONVERSATION}/events`, { params, parseAs: 'stream', signal }),
    );
    try {
      for await (const event of stream) {
        if (!run) {
          // Sent once the stream is open, so that the reply's first words are not missed.
          this.sending = dataOf(api.POST(`${CONVERSATION}/runs`, { params, body: { text, attachmentIds } }));
          run = await this.sending;
        } else run = await this.advance(run, event);
        for (const change of changes.since(run)) render(change);
        if (isFinal(run.status)) return run;
      }
      throw new Error('The stream of events ended by itself.');
    } finally {
      this.sending = undefined;
    }
  }

  /** False if no run is under way. */
  async stop(): Promise<boolean> {
    if (!this.sending) return false;
    const params = inWorkspace(this.session, { runId: (await this.sending).id });
    await this.session.api.POST(`${RUN}/stop`, { params });
    return true;
  }

  private async advance(run: Run, event: ConversationEvent): Promise<Run> {
    // A snapshot holds only the latest runs.
    return (
      applyEvent([run], event).find(({ id }) => id === run.id) ??
      dataOf(this.session.api.GET(RUN, { params: inWorkspace(this.session, { runId: run.id }) }))
    );
  }

  private async start(): Promise<string> {
    const params = inWorkspace(this.session, { botId: this.botId });
    const started = this.session.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/conversations', {
      params,
      body: {},
    });
    return (await dataOf(started)).id;
  }

  private async upload(conversationId: string, { name, content }: Upload): Promise<string> {
    const uploaded = this.session.api.POST(`${CONVERSATION}/attachments`, {
      params: { ...inWorkspace(this.session, { conversationId }), query: { name } },
      ...fileBody(new Blob([new Uint8Array(content)])),
    });
    return (await dataOf(uploaded)).id;
  }
}
