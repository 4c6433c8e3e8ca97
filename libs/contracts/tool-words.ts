const BROWSING = {
  browser_navigate: 'open a web page',
  browser_snapshot: 'read the web page',
  browser_vision: 'look at the web page',
  browser_get_images: "list the page's images",
  browser_console: "use the browser's console",
  browser_click: 'click in the browser',
  browser_type: 'type in the browser',
  browser_press: 'press a key in the browser',
  browser_scroll: 'scroll the web page',
  browser_back: 'go back in the browser',
};

/** Hermes's and Roost's own tools. */
const OWN = new Map(
  Object.entries({
    ...BROWSING,
    terminal: 'run a command',
    process: 'manage a running command',
    execute_code: 'run a script',
    read_file: 'read a file',
    write_file: 'write a file',
    patch: 'edit a file',
    send_file: 'send you a file',
    skills_list: 'list its skills',
    skill_view: 'read a skill',
    skill_manage: 'change its skills',
    memory: 'update its memory',
    todo: 'keep track of its plan',
    delegate_task: 'delegate a task',
    session_search: 'search earlier conversations',
    web_search: 'search the web',
    web_extract: 'read web pages',
    vision_analyze: 'look at an image',
    image_generate: 'make an image',
    text_to_speech: 'make a recording',
    clarify: 'ask you',
    ask_owner: 'ask you',
    cronjob: 'manage its schedules',
    read_result: 'read more of a result',
  }),
);

/** The built-in apps' tools whose names do not read as words. */
const OF_APPS = new Map(
  Object.entries({
    free_busy: 'find free time',
    ha_list_entities: 'list devices',
    ha_get_state: "read a device's state",
    ha_list_services: 'list what devices can do',
    ha_call_service: 'control a device',
  }),
);

const VERBS = new Set(
  `add append approve archive assign book buy call cancel check clear click close comment complete copy create
  delete deploy download edit execute export fetch find forward generate get import insert invite label list make
  mark merge move open pay post publish push query read refund remove rename replace reply reset respond restart
  restore run save schedule search send set share start stop submit transfer update upload write`.split(
    /\s+/,
  ),
);

function wordsOf(name: string): string[] {
  const spaced = name.replace(/(\p{Ll}|\d)(\p{Lu})/gu, '$1 $2').toLowerCase();
  return spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/**
 * What a tool does, in lower case: "send mail". Without an `app` it is one of the bot's own.
 * A server's title for its tool is not used: it could say anything, while policies are set by name.
 */
export function actionOf(tool: string, app?: string): string {
  const name = app === undefined ? tool.replace(/^mcp__.+?__/, '') : tool;
  const known = (app === undefined ? OWN : OF_APPS).get(name);
  if (known) return known;
  const words = wordsOf(name);
  const [first = '', second = ''] = words;
  const repeatsApp = !VERBS.has(first) && VERBS.has(second) && wordsOf(app ?? '').includes(first);
  return words.slice(repeatsApp ? 1 : 0).join(' ') || name;
}

/** Completes "The bot wants to…". */
export function describeCall(tool: string, app: string): string {
  const action = actionOf(tool, app);
  const [verb = ''] = action.split(' ');
  return VERBS.has(verb) || OF_APPS.has(tool) ? `${action} with ${app}` : `use “${action}” in ${app}`;
}
