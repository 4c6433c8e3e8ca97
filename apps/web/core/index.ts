export { lazyRouteComponent as lazy } from '@tanstack/react-router';
export { toast } from 'sonner';
export { dataOf, fileBody } from '#api-client';
export { api, isKind } from './api.ts';
export { useEvents } from './events.ts';
export { type Feature, forAdmins, forBotOwner, forOperators } from './feature.ts';
export { Redirect, useGo, useParam, WorkspaceLink } from './links.tsx';
export {
  useAction,
  useApiQuery,
  useBots,
  useMembers,
  useRefresh,
  useWorkspacePages,
  useWorkspaceQuery,
} from './queries.ts';
export { useBot, useBotPath, useMe, useWorkspace } from './session.ts';
export { useDebounced } from './use-debounced.ts';
