export const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';

export function downloadAddress(
  { workspaceId, botId }: { workspaceId: string; botId: string },
  path: string,
): string {
  return `/api/workspaces/${workspaceId}/bots/${botId}/files/content?path=${encodeURIComponent(path)}`;
}
