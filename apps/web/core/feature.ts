import type { LucideIcon } from 'lucide-react';
import type { FunctionComponent } from 'react';
import type { Me, Workspace } from '#contracts/accounts';
import type { Bot } from '#contracts/bots';
import type { Connection } from '#contracts/connections';
import type { Run, ToolPart } from '#contracts/conversations';

export interface Viewer {
  me: Me;
  workspace: Workspace;
  /** Set on a bot's pages. */
  bot?: Bot;
}

export interface Placed {
  /** Lower comes first. */
  order: number;
  /** Hides it from those who cannot use it. The API is what enforces that. */
  when?: (viewer: Viewer) => boolean;
}

export interface Screen {
  /** With `$name` for a parameter, as in `approvals/$approvalId`. */
  path: string;
  component: FunctionComponent;
}

export interface Tab extends Screen, Placed {
  label: string;
  /** Tabs of one group share a place in the bar, under this name. */
  group?: string;
  /** Screens below the tab's path, during which it stays selected. */
  routes?: Screen[];
  /** Takes the whole pane and does its own scrolling, in place of the usual column. */
  fill?: boolean;
}

export interface Widget<Props = object> extends Placed {
  component: FunctionComponent<Props>;
}

export interface SidebarEntry extends Placed {
  label: string;
  icon: LucideIcon;
  to: string;
  /** A second place, in which it stays selected. */
  alsoAt?: string;
  /** A hook: how many things wait there. */
  useBadge?: () => number | undefined;
}

export interface OnboardingStep extends Placed {
  title: string;
  description: string;
  action: string;
  /** A hook: undefined while it loads. `to` is where the step is done. */
  useProgress: () => { done: boolean; to: string } | undefined;
}

/** What `features/NAME/feature.tsx` exports by default. See docs/web.md. */
export interface Feature {
  /** Pages of a workspace, beside the sidebar. */
  routes?: Screen[];
  /** Pages outside any workspace. Each asks for a sign-in first, unless it is `public`. */
  soloRoutes?: (Screen & { public?: boolean })[];
  sidebar?: SidebarEntry[];
  sidebarSections?: Widget[];
  botTabs?: Tab[];
  /** Sections of a bot's Settings tab. */
  botSettings?: Widget[];
  /** Sections of a bot's Tools, Apps. Its connections are at 10. */
  botTools?: Widget[];
  /** Sections of a bot's Tools, Built in. Its toolsets are at 20. */
  botBuiltIns?: Widget[];
  /** Sections of Apps, Your connections. The member's own are at 10. */
  connectionsPage?: Widget[];
  /** Sections of one connection's page: test 10, bots 20, tools 30, settings 80, removal 100. */
  connectionSections?: Widget<{ connection: Connection }>[];
  /** Above the address field of the dialog that adds a connection. `onAdded` moves on to its test and sign-in. */
  connectionSources?: Widget<{ botId?: string; onAdded: (connection: Connection) => void }>[];
  workspaceTabs?: Tab[];
  accountTabs?: Tab[];
  adminTabs?: Tab[];
  homeCards?: (Widget & { wide?: boolean })[];
  onboardingSteps?: OnboardingStep[];
  /** Beside the paper clip. There is no conversation before the first message. */
  composerControls?: Widget<{ conversationId?: string }>[];
  approvalPart?: FunctionComponent<{ approvalId: string; run: Run }>;
  /** By `errorCode`: shown under the row of a tool call that has it. */
  toolActions?: Record<string, FunctionComponent<{ part: ToolPart; run: Run }>>;
}

export const forAdmins = ({ workspace }: Viewer): boolean => workspace.role === 'admin';
export const forOperators = ({ me }: Viewer): boolean => me.user.isOperator;
export const forBotOwner = ({ bot }: Viewer): boolean => bot?.mine === true;
