import { SITE } from './tool-stand-ins.ts';

export const DELEGATED_GOAL = 'Count the herons on the pond.';
export const EARLIER_MESSAGE = 'The kingfisher nests by the weir.';
/** What to answer when `clarify` asks. */
export const CLARIFY_ANSWER = 'The grey one';

export interface ToolUse {
  tool: string;
  /** `earlier` is the text of the results so far, in order. */
  input: (earlier: string[]) => Record<string, unknown>;
  /** Matches the result's text if the tool did its job. */
  shows: RegExp;
}

const use = (tool: string, input: Record<string, unknown> | ToolUse['input'], shows: RegExp): ToolUse => ({
  tool,
  input: typeof input === 'function' ? input : () => input,
  shows,
});

const latest = (earlier: string[], pattern: RegExp) =>
  earlier.map((text) => pattern.exec(text)?.[1]).findLast(Boolean);
const ref = (earlier: string[], label: string) =>
  `@${latest(earlier, new RegExp(`${label}\\\\?" \\[[^\\]]*ref=(e\\d+)`))}`;

const SKILL = '---\nname: counting\ndescription: How to count birds.\n---\n\nCount the legs and halve.\n';

/** These need no outside service. */
export const LOCAL_USES = [
  use('terminal', { command: 'git init -q guide && ls -a guide' }, /\.git/),
  use('terminal', { command: 'echo flown-$((6 * 7))', background: true }, /proc_/),
  use('process', (earlier) => ({ action: 'wait', session_id: latest(earlier, /(proc_\w+)/) }), /flown-42/),
  use('write_file', { path: 'birds.txt', content: 'heron\n' }, /"bytes_written": 6/),
  use('patch', { path: 'birds.txt', old_string: 'heron', new_string: 'egret' }, /\+egret/),
  use('read_file', { path: 'birds.txt' }, /egret/),
  use('search_files', { pattern: 'egr.t' }, /birds\.txt/),
  // Outside a turn, Hermes asks permission for every script.
  use(
    'execute_code',
    { code: 'from hermes_tools import terminal\nprint(terminal("cat birds.txt"), 6 * 7)' },
    /egret.* 42/,
  ),
  use('skill_manage', { action: 'create', name: 'counting', content: SKILL }, /"success": true/),
  use('skills_list', {}, /How to count birds/),
  use('skill_view', { name: 'counting' }, /Count the legs and halve/),
  use('memory', { action: 'add', target: 'memory', content: 'The owner likes herons.' }, /"success": true/),
  use('todo', { todos: [{ id: '1', content: 'Ring the heron', status: 'pending' }] }, /"pending": 1/),
  use('todo', {}, /Ring the heron/),
  use('delegate_task', { goal: DELEGATED_GOAL }, /nine herons/),
];

export const BROWSER_USES = [
  use('browser_navigate', { url: `${SITE}/` }, /Field guide/),
  use('browser_get_images', {}, /heron\.png/),
  use('browser_scroll', { direction: 'down' }, /"success": true/),
  use('browser_console', { expression: '"scrolled " + (scrollY > 0)' }, /scrolled true/),
  use('browser_snapshot', {}, /Herons wade/),
  use('browser_click', (earlier) => ({ ref: ref(earlier, 'Owls') }), /"success": true/),
  use('browser_snapshot', {}, /Owls are asleep/),
  use('browser_navigate', { url: `${SITE}/owls` }, /Owls hunt at night/),
  use('browser_back', {}, /"success": true/),
  use('browser_snapshot', { full: true }, /Herons wade/),
  use('browser_type', (earlier) => ({ ref: ref(earlier, 'Bird'), text: 'egret' }), /"success": true/),
  use('browser_press', { key: 'Enter' }, /"success": true/),
  use('browser_console', { expression: 'location.href' }, /#bird=egret/),
  use('browser_vision', { question: 'What is on the page?' }, /screenshots?\/.*\.png/),
];

export const SERVICE_USES = [
  use('web_search', { query: 'herons' }, /Herons, from SearXNG/),
  use('web_extract', { urls: [`${SITE}/owls`] }, /owls hunt at night/i),
  use('vision_analyze', { image_url: `${SITE}/heron.png`, question: 'Which bird?' }, /Image loaded/),
  use('text_to_speech', { text: 'Herons wade.' }, /MEDIA:.*\.mp3/),
  use('image_generate', { prompt: 'A heron' }, /cache\/images\/.*\.png/),
  use('session_search', { query: 'kingfisher' }, /weir/),
  use('ha_list_entities', { domain: 'light' }, /Desk lamp/),
  use('ha_list_services', { domain: 'light' }, /turn_on/),
  use('ha_call_service', { domain: 'light', service: 'turn_on', entity_id: 'light.desk' }, /"state": ?"on"/),
  use('ha_get_state', { entity_id: 'light.desk' }, /"state": ?"on"/),
];

/** In a conversation Roost serves these two itself, as `ask_owner` and its own schedule tool. */
export const OUTSIDE_TURN_USES = [
  use(
    'clarify',
    { question: 'Which heron?', choices: [CLARIFY_ANSWER, 'The purple one'] },
    /"user_response": "The grey one"/,
  ),
  use(
    'cronjob',
    { action: 'create', name: 'Pond count', schedule: '0 9 * * *', prompt: 'Count herons.' },
    /Pond count/,
  ),
];

/** At least one real use of every built-in tool. Run them in order, on a bot from `createFullBot`. */
export const TOOL_USES = [...LOCAL_USES, ...BROWSER_USES, ...SERVICE_USES, ...OUTSIDE_TURN_USES];
