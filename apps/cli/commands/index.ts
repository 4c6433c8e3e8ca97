import type { Command } from 'commander';

type CommandModule = () => Promise<{ register(program: Command): void }>;

const pause: CommandModule = () => import('./pause.ts');
const login: CommandModule = () => import('./login.ts');
const schedules: CommandModule = () => import('./schedules/index.ts');
const transfer: CommandModule = () => import('./transfer.ts');

/** Only the module of the command that was typed is loaded. */
export const commandModules: Record<string, CommandModule> = {
  mcp: () => import('./mcp/index.ts'),
  up: () => import('./up.ts'),
  doctor: () => import('./doctor.ts'),
  login,
  logout: login,
  whoami: login,
  account: () => import('./account.ts'),
  'second-factor': () => import('./second-factor.ts'),
  workspaces: () => import('./workspaces.ts'),
  members: () => import('./members.ts'),
  tokens: () => import('./tokens.ts'),
  apps: () => import('./apps/index.ts'),
  bots: () => import('./bots.ts'),
  chat: () => import('./chat.ts'),
  conversations: () => import('./conversations.ts'),
  schedules,
  triggers: schedules,
  channels: () => import('./channels.ts'),
  approvals: () => import('./approvals.ts'),
  policy: () => import('./policy.ts'),
  network: () => import('./network.ts'),
  pause,
  resume: pause,
  activity: () => import('./activity.ts'),
  notices: () => import('./notices.ts'),
  models: () => import('./models.ts'),
  tools: () => import('./tools.ts'),
  skills: () => import('./skills.ts'),
  ssh: () => import('./ssh.ts'),
  usage: () => import('./usage.ts'),
  files: () => import('./files.ts'),
  memory: () => import('./memory.ts'),
  history: () => import('./history.ts'),
  import: transfer,
  export: transfer,
  completion: () => import('./completion.ts'),
  admin: () => import('./admin.ts'),
};
