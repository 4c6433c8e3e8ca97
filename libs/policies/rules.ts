import type { Condition, Rule } from '#contracts/policies';

const STRONGEST_FIRST = ['block', 'ask', 'allow'] as const;
const PLAIN_ADDRESS = /^[\w.+'-]+@([a-z\d.-]+)$/i;

/** The strongest rule that applies. Where a value is unclear, a rule that allows does not, and any other does. */
export function matchRule(rules: Rule[], input: Record<string, unknown>): Rule | undefined {
  for (const policy of STRONGEST_FIRST) {
    const matched = rules.find(
      (rule) =>
        rule.policy === policy && rule.when.every((condition) => holds(condition, input, policy === 'allow')),
    );
    if (matched) return matched;
  }
  return undefined;
}

function holds(condition: Condition, input: Record<string, unknown>, allows: boolean): boolean {
  const values = condition.argument
    .split('.')
    .reduce<unknown[]>((found, key) => found.flatMap((value) => field(value, key)), [input]);
  const results = values.flatMap((value) => test(condition, value, allows));
  if (allows) return results.length > 0 && results.every((result) => result === true);
  return results.some((result) => result !== false);
}

function field(value: unknown, key: string): unknown {
  return typeof value === 'object' && value && Object.hasOwn(value, key)
    ? (value as Record<string, unknown>)[key]
    : undefined;
}

/** Undefined for "cannot tell". */
function test(
  { test: kind, value: wanted }: Condition,
  given: unknown,
  allows: boolean,
): (boolean | undefined)[] {
  if (given == null) return [false];
  if (typeof given !== 'string' && typeof given !== 'number' && typeof given !== 'boolean')
    return [undefined];
  // Other spellings must not slip past a rule that restricts.
  const fold = (text: string): string => (allows ? text : text.normalize('NFKC').trim().toLowerCase());
  const text = fold(String(given));
  switch (kind) {
    case 'equals':
      return [text === fold(wanted)];
    case 'contains':
      return [text.includes(fold(wanted))];
    case 'starts_with':
      return [/(\.|%2e){2}/i.test(text) ? undefined : text.startsWith(fold(wanted))];
    case 'in_domain':
      return text.split(/[,;]/).map((address) => {
        const domain = PLAIN_ADDRESS.exec(address.trim())?.[1];
        return domain === undefined
          ? undefined
          : domain.toLowerCase().replace(/\.$/, '') === wanted.toLowerCase().replace(/^@/, '');
      });
    case 'at_most':
    case 'more_than':
      return [
        /^-?\d+(\.\d+)?$/.test(text) ? Number(text) <= Number(wanted) === (kind === 'at_most') : undefined,
      ];
  }
}
