import { HELPER_URL, SANDBOX_PROGRAMS_DIR } from './layout.ts';
import { type AgentSettings, configure } from './settings.ts';

/** Where Hermes's own clients find the helper: Tavily's `extract`, and OpenAI's speech and images. */
export const TOOL_PATHS = { web: '/tools/web', speech: '/tools/speech', images: '/tools/images' } as const;

export const HOME_ASSISTANT_TOOLS = [
  'ha_list_entities',
  'ha_get_state',
  'ha_list_services',
  'ha_call_service',
];

export interface BrowserPrograms {
  agentBrowser: string;
  /** Under a folder that every sandbox sees, or under `folder`. */
  chromium: string;
  folder: string | undefined;
}

/** The helper adds the real key. */
const NO_KEY = 'held-by-roost';

// Whatever Chromium fetches for itself would reach the owner as a request to allow a new host.
const CHROMIUM_FLAGS = [
  '--no-sandbox',
  '--disable-dev-shm-usage',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-sync',
  '--no-pings',
];

const RESERVED_VARIABLE =
  /^(?:(?:_?HERMES|ROOST|TERMINAL|AGENT_BROWSER|LD|PYTHON|BASH)_?\w*|\w*_PROXY|PATH|HOME|PWD|TZ|ENV|(?:OPENAI|TAVILY)_BASE_URL|NPM_CONFIG_PREFIX)$/i;

/** Whether Roost sets this variable itself, or Hermes would take it as a setting. */
export const isReservedVariable = (name: string): boolean => RESERVED_VARIABLE.test(name);

function addToolset(settings: AgentSettings, toolset: string, env: Record<string, string> = {}): void {
  settings.toolsets = [...settings.toolsets, toolset];
  // The owner's variable of the same name does as well as a placeholder.
  settings.env = { ...env, ...settings.env };
}

function route(settings: AgentSettings, tools: string[], endpoint: string): void {
  settings.routedTools = {
    ...settings.routedTools,
    ...Object.fromEntries(tools.map((tool) => [tool, endpoint])),
  };
}

/** Commands and scripts get these too, whatever their names. */
export function useVariables(settings: AgentSettings, variables: Record<string, string>): void {
  settings.env = { ...settings.env, ...variables };
  configure(settings, { terminal: { env_passthrough: Object.keys(variables) } });
}

/** Hermes has search in two other toolsets, so without an endpoint it has to be hidden. */
export function useSearch(settings: AgentSettings, endpoint: string | undefined): void {
  if (!endpoint) return void (settings.hiddenTools = [...(settings.hiddenTools ?? []), 'web_search']);
  addToolset(settings, 'search');
  route(settings, ['web_search'], endpoint);
}

export function useExtraction(settings: AgentSettings): void {
  addToolset(settings, 'web', { TAVILY_BASE_URL: HELPER_URL + TOOL_PATHS.web, TAVILY_API_KEY: NO_KEY });
  configure(settings, { web: { backend: 'tavily' } });
}

export function useSpeech(settings: AgentSettings): void {
  addToolset(settings, 'tts', { VOICE_TOOLS_OPENAI_KEY: NO_KEY });
  configure(settings, { tts: { provider: 'openai', openai: { base_url: HELPER_URL + TOOL_PATHS.speech } } });
}

export function useImages(settings: AgentSettings): void {
  addToolset(settings, 'image_gen', {
    OPENAI_BASE_URL: HELPER_URL + TOOL_PATHS.images,
    OPENAI_API_KEY: NO_KEY,
  });
  configure(settings, { image_gen: { provider: 'openai' } });
}

export function useHomeAssistant(settings: AgentSettings, endpoint: string): void {
  addToolset(settings, 'homeassistant');
  route(settings, HOME_ASSISTANT_TOOLS, endpoint);
}

/** Outside a turn there are no MCP servers, so Hermes's own `cronjob` stands in for Roost's. */
export function useSchedules(settings: AgentSettings, endpoint: string): void {
  settings.schedulesEndpoint = endpoint;
}

export function useBrowser(
  settings: AgentSettings,
  { agentBrowser, chromium, folder }: BrowserPrograms,
): void {
  addToolset(settings, 'browser', {
    AGENT_BROWSER_EXECUTABLE_PATH: chromium,
    AGENT_BROWSER_ARGS: CHROMIUM_FLAGS.join(','),
  });
  settings.mounts = [
    ...(settings.mounts ?? []),
    { source: agentBrowser, target: `${SANDBOX_PROGRAMS_DIR}/agent-browser` },
    ...(folder ? [{ source: folder, target: folder }] : []),
  ];
}

export function switchOffSkills(settings: AgentSettings, names: string[]): void {
  configure(settings, { skills: { disabled: names } });
}
