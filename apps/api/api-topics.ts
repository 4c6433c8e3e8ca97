/** The reference's sections, in order, each with its controllers. One that is missing gets a section of its own. */
export const TOPICS: Record<string, string[]> = {
  Bots: ['Bot', 'BotTemplate', 'Pause', 'NetworkRule', 'Transfer'],
  Conversations: ['Conversation', 'Run', 'Attachment'],
  'Approvals and activity': ['Approval', 'Notice', 'Activity'],
  Connections: ['Connection', 'Grant', 'Policy', 'SignIn', 'AppKey'],
  'Catalog of apps': ['Catalog', 'PublicCatalog'],
  'Schedules and triggers': ['Schedule', 'Schedules', 'Webhook'],
  'Chat platforms': ['Channel'],
  'Files, memory and history': ['File', 'Timeline'],
  'Tools, skills and SSH': ['Toolset', 'Skill', 'SkillLibrary', 'Ssh'],
  Models: ['Model', 'Provider'],
  Spending: ['Usage', 'Cap', 'Allowance', 'Quota'],
  'A bot as an MCP server': ['McpClient', 'Mcp', 'OAuth'],
  Workspaces: ['Workspace', 'WorkspaceDeletion', 'Invitation'],
  Account: ['Me', 'SecondFactor'],
  'Signing in': ['Auth', 'Sso'],
  Health: ['Health'],
  'For operators': [],
};

export function topicOf(path: string, controller: string): string {
  if (path.startsWith('/api/admin/')) return 'For operators';
  return Object.keys(TOPICS).find((topic) => TOPICS[topic]?.includes(controller)) ?? controller;
}
