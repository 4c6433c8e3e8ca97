import { CHANGE_WORDS } from './change-words.ts';

export interface Change {
  method: string;
  route: string;
  params: Record<string, unknown>;
  /** The names in the request's body. Their values can be secrets, so they are never asked for. */
  fields: string[];
  reply: unknown;
}

/** Talking to a bot is no change of settings, and decisions are recorded where they are made. */
const NOT_SETTINGS = /^(conversations|runs|approvals|notices|bots\/:botId\/conversations)\b/;
const listed = new Intl.ListFormat('en-GB');

const spaced = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[-_/]/g, ' ').toLowerCase();

/** Undefined for a request that changes no setting. */
export function describeChange(change: Change): { name: string; detail: string } | undefined {
  const words = wordsFor(change);
  if (!words) return undefined;
  const named: Record<string, unknown> = {
    ...change.params,
    name: (change.reply as { name?: unknown })?.name,
  };
  const name = words.replace(/ {(\w+)}/g, (_, key: string) =>
    typeof named[key] === 'string' ? ` "${named[key]}"` : '',
  );
  return { name, detail: detailOf(change) };
}

function wordsFor({ method, route }: Change): string | null {
  const known = CHANGE_WORDS[`${method} ${route}`];
  if (known !== undefined) return known;
  if (NOT_SETTINGS.test(route)) return null;
  // A route without words of its own must still leave a trace.
  return `${method === 'DELETE' ? 'Removed something under' : 'Made a change under'} ${spaced(route.replace(/\/:\w+/g, ''))}`;
}

function detailOf({ fields, params }: Change): string {
  const ids = Object.entries(params)
    .filter(([key]) => key.endsWith('Id') && key !== 'workspaceId' && key !== 'botId')
    .map(([key, id]) => `The ${spaced(key.slice(0, -'Id'.length))} is ${String(id)}.`);
  return [...(fields.length > 0 ? [`Set ${listed.format(fields.map(spaced))}.`] : []), ...ids].join(' ');
}
