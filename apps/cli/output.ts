export interface JsonOption {
  json?: boolean;
}

// Controls other than tab and newline, and the marks that reorder text. A terminal would obey them.
const UNSAFE = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;

/** Text from a server, a bot or another person, made safe for a terminal. */
export function plain(text: string): string {
  return text.replace(UNSAFE, '');
}

export function oneLine(text: string): string {
  return plain(text).replace(/\s+/g, ' ');
}

/** On standard output, which is for results. */
export function print(text: string): void {
  console.log(plain(text));
}

/** On standard error, which is for people. */
export function note(text: string): void {
  console.error(plain(text));
}

/** It escapes what `plain` would drop, so programs get the exact text. */
export function printJson(value: unknown, indent = 2): void {
  const escape = (found: string): string => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`;
  console.log(JSON.stringify(value, null, indent).replace(UNSAFE, escape));
}

export function printResult(options: JsonOption, value: unknown, text: string): void {
  if (options.json) printJson(value);
  else print(text);
}

export function printList<Item>(
  options: JsonOption,
  items: readonly Item[],
  columns: Record<string, (item: Item) => string>,
  whenEmpty: string,
): void {
  if (options.json) return printJson(items);
  if (items.length === 0) return note(whenEmpty);
  const headings = Object.keys(columns).map((heading) => heading.toUpperCase());
  const rows = [headings, ...items.map((item) => Object.values(columns).map((cell) => oneLine(cell(item))))];
  const widths = headings.map((_, index) =>
    rows.reduce((most, row) => Math.max(most, row[index]?.length ?? 0), 0),
  );
  print(
    rows
      .map((row) =>
        row
          .map((cell, index) => cell.padEnd(widths[index] ?? 0))
          .join('  ')
          .trimEnd(),
      )
      .join('\n'),
  );
}

/** Local time, to the minute. */
export function formatTime(timestamp: string | null): string {
  if (!timestamp) return 'never';
  return new Date(timestamp).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
}
