import type { UseQueryResult } from '@tanstack/react-query';
import type {
  ListedModel,
  ModelChange,
  ModelChoice,
  ModelDetails,
  ModelEndpoint,
  NewModel,
} from '#contracts/models';
import { api, useBot, useWorkspaceQuery } from '../../core/index.ts';

/** The operator's models and a workspace's own are managed alike, on different routes. */
export interface ModelApi {
  key: string[];
  list: () => Promise<{ data?: { items: ModelDetails[] } }>;
  discover: (body: ModelEndpoint) => Promise<{ data?: { items: ListedModel[] } }>;
  add: (body: NewModel) => Promise<unknown>;
  change: (id: string, body: ModelChange) => Promise<unknown>;
  remove: (id: string) => Promise<unknown>;
  /** Only included models have a default, and only they may run on this machine or be the demo. */
  makeDefault?: (id: string) => Promise<unknown>;
}

export const includedModels: ModelApi = {
  key: ['included-models'],
  list: () => api.GET('/api/admin/models'),
  discover: (body) => api.POST('/api/admin/models/discover', { body }),
  add: (body) => api.POST('/api/admin/models', { body }),
  change: (modelId, body) =>
    api.PATCH('/api/admin/models/{modelId}', { params: { path: { modelId } }, body }),
  remove: (modelId) => api.DELETE('/api/admin/models/{modelId}', { params: { path: { modelId } } }),
  makeDefault: (modelId) =>
    api.POST('/api/admin/models/{modelId}/default', { params: { path: { modelId } } }),
};

export function ownModels(workspaceId: string): ModelApi {
  const all = '/api/workspaces/{workspaceId}/own-models';
  const params = { path: { workspaceId } };
  return {
    key: [workspaceId, 'own-models'],
    list: () => api.GET(all, { params }),
    discover: (body) => api.POST(`${all}/discover`, { params, body }),
    add: (body) => api.POST(all, { params, body }),
    change: (ownModelId, body) =>
      api.PATCH(`${all}/{ownModelId}`, { params: { path: { workspaceId, ownModelId } }, body }),
    remove: (ownModelId) =>
      api.DELETE(`${all}/{ownModelId}`, { params: { path: { workspaceId, ownModelId } } }),
  };
}

export function useModelChoices(): UseQueryResult<{ items: ModelChoice[] }> {
  return useWorkspaceQuery(['models'], (path) =>
    api.GET('/api/workspaces/{workspaceId}/models', { params: { path } }),
  );
}

/** The model that the open bot's next message goes to. */
export function useBotModel(): ModelChoice | undefined {
  const { modelId } = useBot();
  return useModelChoices().data?.items.find((model) => (modelId ? model.id === modelId : model.isDefault));
}

export function describeModel({ demo, contextLength, prices }: ModelChoice): string {
  if (demo) return 'Scripted replies, for a first look';
  const context = `${new Intl.NumberFormat('en', { notation: 'compact' }).format(contextLength)} context`;
  return `${context} · ${prices ? `$${prices.input} in, $${prices.output} out per million tokens` : 'no price set'}`;
}
