// The dialect is python-dotenv's, which Hermes reads and writes. Node's parser knows no escapes, and cuts a value at any `#`.
import { invalid } from '#errors';
import { expandText, type Variables } from './variables.ts';

const ASSIGNMENT =
  /^([^\S\r\n]*(?:export[^\S\r\n]+)?)([A-Za-z_][\w.-]*)[^\S\r\n]*=([^\S\r\n]*(?:"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*')|[^\r\n]*?(?=(?<![^\S\r\n])[^\S\r\n]+#|$))/gm;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

function unquote(written: string): string {
  if (/^'[^]*'$/.test(written)) return written.slice(1, -1).replace(/\\([\\'])/g, '$1');
  if (!/^"[^]*"$/.test(written)) return written;
  return written.slice(1, -1).replace(/\\([\\'"nrt])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}

/** A value can refer to an earlier line, or to `outer`. */
export function parseDotenv(text: string, outer: Variables = () => undefined): Map<string, string> {
  const values = new Map<string, string>();
  for (const [, , name = '', written = ''] of text.replace(/\r\n?/g, '\n').matchAll(ASSIGNMENT)) {
    values.set(
      name,
      expandText(unquote(written.trim()), (other) => values.get(other) ?? outer(other)),
    );
  }
  return values;
}

/** Sets one variable in place, or at the end. Everything else stays as it was. */
export function setDotenv(text: string, name: string, value: string): string {
  if (!/^[A-Za-z_]\w*$/.test(name)) {
    throw invalid(
      'invalid_variable_name',
      `"${name}" cannot be a variable's name.`,
      'Use letters, digits and underscores.',
    );
  }
  const escaped = value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r');
  const assignment = `${name}=${/^[\w+,./:=@~-]*$/.test(value) ? value : `"${escaped}"`}`;
  let found = false;
  const replaced = text.replace(ASSIGNMENT, (whole, prefix: string, key: string) => {
    found ||= key === name;
    return key === name ? prefix + assignment : whole;
  });
  if (found) return replaced;
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  return text + (/[^\r\n]$/.test(text) ? newline : '') + assignment + newline;
}
