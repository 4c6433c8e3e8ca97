export const SKILLS = '/api/workspaces/{workspaceId}/bots/{botId}/skills';
export const LIBRARY = '/api/workspaces/{workspaceId}/skill-library';
