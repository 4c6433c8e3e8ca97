const { rawJSON } = JSON as JSON & { rawJSON: (source: string) => unknown };

/** The fields of a JSON object. A long input or output is cut, and then has none. */
export function fieldsOf(json: string): [string, unknown][] {
  if (!json.startsWith('{')) return [];
  // Numbers keep their own digits, since parsing would round a long id.
  const keepDigits = (_: string, value: unknown, context?: { source: string }): unknown =>
    typeof value === 'number' ? rawJSON(context!.source) : value;
  try {
    return Object.entries(JSON.parse(json, keepDigits) as object);
  } catch {
    return [];
  }
}

/** The first text among a call's arguments, which usually says what it is about. */
export function gistOf(json: string): string {
  const texts = fieldsOf(json).flatMap(([, value]) => (typeof value === 'string' ? [value] : []));
  return texts[0]?.slice(0, 200) ?? '';
}

/** A text as it is, with real line breaks in place of escapes, and anything else as JSON. */
export function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  const line = JSON.stringify(value);
  return line.length <= 80 ? line : JSON.stringify(value, null, 2);
}

/** One field to a line. What is no JSON object is left as it is. */
export function readable(json: string): string {
  const lines = fieldsOf(json).map(([name, value]) => {
    const text = textOf(value);
    const start = typeof value === 'string' && text.includes('\n') ? '\n' : ' ';
    // Indented, so that a line of a value cannot pass for another field.
    return `${name}:${start}${text}`.replaceAll('\n', '\n  ');
  });
  return lines.join('\n') || json;
}
