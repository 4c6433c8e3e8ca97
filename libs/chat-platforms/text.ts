/** Reads `/new` or `/start CODE`. `!new` means the same, because Slack keeps a leading slash for itself. */
export function commandOf(text: string): { name: string; argument: string } | undefined {
  const [, name, argument = ''] = /^[/!]([a-z][\w-]*)(\s.*)?$/is.exec(text.trim()) ?? [];
  return name ? { name: name.toLowerCase(), argument: argument.trim() } : undefined;
}

/** Markdown that shows any text literally, such as the arguments of a call that needs approval. */
export function codeBlock(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** One line of Markdown in which nothing in the text is markup. */
export function literally(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[!-/:-@[-`{-~]/g, '\\$&');
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, '')}…`;
}
