import type { UseQueryResult } from '@tanstack/react-query';
import type { Channel } from '#contracts/channels';
import { api, useBotPath, useWorkspaceQuery } from '../../core/index.ts';

export const CHANNELS = '/api/workspaces/{workspaceId}/bots/{botId}/channels';
export const CHANNEL = '/api/workspaces/{workspaceId}/channels/{channelId}';
export const CHAT = '/api/workspaces/{workspaceId}/chats/{chatId}';

/** Pairing and connecting happen elsewhere, so the tab keeps looking. */
export const WATCHING = { refetchInterval: 2500 };

export function useChannels(): UseQueryResult<{ items: Channel[] }> {
  const path = useBotPath();
  return useWorkspaceQuery(['channels', path.botId], () => api.GET(CHANNELS, { params: { path } }), WATCHING);
}

export function useChannelPath({ id }: Channel): { workspaceId: string; channelId: string } {
  return { workspaceId: useBotPath().workspaceId, channelId: id };
}
