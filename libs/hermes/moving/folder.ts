import { posix } from 'node:path';
import { invalid } from '#errors';
import { areaOf, isWithin } from '../home-contents.ts';
import { HERMES_FOLDER, WORK_FOLDER } from '../layout.ts';

/** Files of a stock Hermes folder, which Roost keeps elsewhere or generates. */
export const STOCK_FILES = {
  persona: 'SOUL.md',
  config: 'config.yaml',
  variables: '.env',
  history: 'state.db',
  jobs: 'cron/jobs.json',
} as const;

export const SIGNS_OF_HERMES = [...Object.values(STOCK_FILES), 'memories/MEMORY.md', 'memories/USER.md'];
const CARRIED = ['memories', 'skills', 'scripts'];
const STOCK_WORK_FOLDER = 'workspace';
/** Read by Roost, or of no use on another machine. */
const UNREMARKABLE =
  /^(logs|cron|sessions|bin|hermes-agent|node|certs|sandboxes|.*cache.*|state\.db.*|.*\.(lock|pid)|gateway_state\.json|processes\.json|\..*)$/;
const REASONS: Record<string, string> = {
  'mcp-tokens': 'OAuth tokens are never copied.',
  'auth.json': 'Sign-ins to model providers are never copied. Choose a model in the settings.',
  profiles: 'Each profile is a bot of its own. Use `hermes profile export`, and import that.',
  plugins: "A hosted bot runs no plugins in Hermes's own process.",
  hooks: "Hooks belong to Hermes's gateway, which Roost replaces.",
};

/** The folder that holds Hermes's files in an archive, with a closing slash, or '' at its top. */
export function findHermesFolder(paths: string[]): string {
  const prefixes = paths.flatMap((path) =>
    SIGNS_OF_HERMES.filter((sign) => `/${path}`.endsWith(`/${sign}`)).map((sign) =>
      path.slice(0, -sign.length),
    ),
  );
  const depthOf = (prefix: string): number => prefix.split('/').length;
  const [first, second] = [...new Set(prefixes)].sort((a, b) => depthOf(a) - depthOf(b));
  if (first === undefined) {
    const message = 'This is not a Hermes folder: it has no config.yaml, SOUL.md, state.db or memories.';
    throw invalid(
      'not_hermes',
      message,
      'Use the file that `hermes backup` or `hermes profile export` makes.',
    );
  }
  if (second === undefined || depthOf(second) > depthOf(first)) return first;
  throw invalid(
    'several_bots',
    `The archive holds more than one Hermes: ${first} and ${second}.`,
    'Import one at a time.',
  );
}

/** Where a file of a stock folder goes in a home. Whatever may be a credential goes nowhere. */
export function placeInHome(path: string): string | undefined {
  if (/^(\.env|auth\.json|\.DS_Store|\._.*)$/.test(posix.basename(path))) return undefined;
  if (path.startsWith(`${STOCK_WORK_FOLDER}/`)) return WORK_FOLDER + path.slice(STOCK_WORK_FOLDER.length);
  return CARRIED.some((folder) => path.startsWith(`${folder}/`)) ? `${HERMES_FOLDER}/${path}` : undefined;
}

/** Where a home's file goes in a stock folder. Hidden files at the top, where programs keep their logins, stay behind. */
export function placeInStock(path: string): string | undefined {
  if (isWithin(path, WORK_FOLDER)) return STOCK_WORK_FOLDER + path.slice(WORK_FOLDER.length);
  if (CARRIED.some((folder) => isWithin(path, `${HERMES_FOLDER}/${folder}`)))
    return path.slice(HERMES_FOLDER.length + 1);
  return areaOf(path) === 'files' && !path.startsWith('.') ? `home/${path}` : undefined;
}

/** What to tell the owner about a file that has no place in a home. Undefined if nobody would miss it. */
export function whyLeftOut(path: string): { subject: string; message: string } | undefined {
  const [top = ''] = path.split('/');
  if (top === STOCK_WORK_FOLDER || CARRIED.includes(top)) {
    return /\/(\.env|auth\.json)$/.test(path)
      ? { subject: path, message: 'It may hold keys, which the bot could read.' }
      : undefined;
  }
  if (SIGNS_OF_HERMES.includes(path) || UNREMARKABLE.test(top)) return undefined;
  const message = Object.hasOwn(REASONS, top) ? REASONS[top] : undefined;
  return {
    subject: top,
    message: message ?? 'Roost has no place for it. Upload what the bot needs under Files.',
  };
}

/** Whether a path in a folder on the owner's machine is worth sending. Programs, caches and tokens are not. */
export function isWorthSending(path: string): boolean {
  return (
    placeInHome(path) !== undefined ||
    SIGNS_OF_HERMES.includes(path) ||
    /^certs\/.*\.(pem|crt|key)$/.test(path)
  );
}

export function mayHoldSomethingToSend(folder: string): boolean {
  return [...CARRIED, STOCK_WORK_FOLDER, 'cron', 'certs'].includes(folder.split('/')[0] ?? '');
}

export function isSkill(pathInHome: string): boolean {
  return areaOf(pathInHome) === 'skills' && posix.basename(pathInHome) === 'SKILL.md';
}
