/** Gives a variable's value. Locally that is `.env` and the environment; hosted, only what the customer supplied. */
export type Variables = (name: string) => string | undefined;

// `${input:NAME}` and `${NAME:-default}` are how other clients' files spell it.
const PLACEHOLDER = /\$\{ *(?:(?:env|input): *)?([A-Za-z_][\w.-]*) *(?::-([^${}]*))?\}/g;

export function variablesFrom(values: Readonly<Record<string, string | undefined>>): Variables {
  return (name) => (Object.hasOwn(values, name) ? values[name] : undefined);
}

/** One pass, so a value is never expanded in its turn. An unset or empty variable leaves its placeholder. */
export function expandText(text: string, variables: Variables): string {
  return text.replace(
    PLACEHOLDER,
    (placeholder, name: string, fallback?: string) => variables(name) || (fallback ?? placeholder),
  );
}

/** Expands every string in a tree of plain data. Keys are left alone. */
export function expand<T>(value: T, variables: Variables): T {
  if (typeof value === 'string') return expandText(value, variables) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => expand(item, variables)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, variables)])) as T;
}

/** The variables that a tree of plain data needs: those without a default. */
export function variablesIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null)
    return [...new Set(Object.values(value).flatMap(variablesIn))];
  if (typeof value !== 'string') return [];
  return [
    ...new Set(
      [...value.matchAll(PLACEHOLDER)].flatMap(([, name = '', fallback]) =>
        fallback === undefined ? [name] : [],
      ),
    ),
  ];
}

export function withoutPlaceholders(text: string): string {
  return text.replace(PLACEHOLDER, '');
}

export function hasPlaceholder(value: unknown): value is string {
  return typeof value === 'string' && withoutPlaceholders(value) !== value;
}
