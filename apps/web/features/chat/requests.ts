import type { NewMessage, Run } from '#contracts/conversations';
import { api, dataOf, fileBody } from '../../core/index.ts';

type Place = { workspaceId: string; conversationId: string };

export async function startConversation(path: { workspaceId: string; botId: string }): Promise<string> {
  const reply = api.POST('/api/workspaces/{workspaceId}/bots/{botId}/conversations', {
    params: { path },
    body: {},
  });
  return (await dataOf(reply)).id;
}

export async function uploadFile(path: Place, file: File): Promise<string> {
  const params = { path, query: { name: file.name } };
  return (
    await dataOf(
      api.POST('/api/workspaces/{workspaceId}/conversations/{conversationId}/attachments', {
        params,
        ...fileBody(file),
      }),
    )
  ).id;
}

export function sendMessage(path: Place, body: NewMessage): Promise<Run> {
  return dataOf(
    api.POST('/api/workspaces/{workspaceId}/conversations/{conversationId}/runs', { params: { path }, body }),
  );
}

export function sendAgain(workspaceId: string, { id, conversationId, text, attachments }: Run): Promise<Run> {
  const attachmentIds = attachments.map((attachment) => attachment.id);
  return sendMessage(
    { workspaceId, conversationId },
    { text, attachmentIds, idempotencyKey: `retry-of-${id}` },
  );
}

export function stopRun(workspaceId: string, runId: string): Promise<unknown> {
  return api.POST('/api/workspaces/{workspaceId}/runs/{runId}/stop', {
    params: { path: { workspaceId, runId } },
  });
}
