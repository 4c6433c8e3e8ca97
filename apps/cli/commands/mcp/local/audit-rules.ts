import { withoutPlaceholders } from '#mcp-client';

export interface Weakness {
  kind: 'literal_secret' | 'verification_off' | 'plain_http' | 'loose_permissions';
  /** Names the place, never the value. */
  problem: string;
  fix: string;
}

const SECRET_NAME =
  /(secret|token|passw(or)?d|passphrase|credentials?|cookie|authorization|(^|[-_]|api|access|private)(key|pat|auth))s?$/i;
/** Prefixes that well-known vendors give their keys, a signed web token, and a private key. */
const SECRET_SHAPE =
  /\b(sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza|eyJ)[\w-]{14}|PRIVATE KEY-----/;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

function isLiteral(value: string): boolean {
  const rest = withoutPlaceholders(value)
    .replace(/^\s*(bearer|basic|token)\b/i, '')
    .trim();
  return /\w{2}/.test(rest) && !/^([~.]?\/|(true|false|oauth|header|none)$)/i.test(rest);
}

function holdsSecret(name: string, value: string): boolean {
  if (SECRET_SHAPE.test(value) || (SECRET_NAME.test(name) && isLiteral(value))) return true;
  const password = /:\/\/[^/:@]*:([^/]*)@/.exec(withoutPlaceholders(value))?.[1];
  if (password) return true;
  // `--token=…`, `KEY=…`, `Authorization: …` and the parts of a query.
  return value.split(/[?&]/).some((part) => {
    const [, key = '', rest = ''] = /^([\w-]+)[=:](.*)$/s.exec(part) ?? [];
    return SECRET_NAME.test(key) && isLiteral(rest);
  });
}

function* texts(
  value: unknown,
  path: string[],
  name = '',
): Generator<{ where: string; name: string; value: string }> {
  if (typeof value === 'string' || value === false)
    yield { where: path.join('.') || 'url', name, value: String(value) };
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    const flag = Array.isArray(value) && /^--?[\w-]+$/.exec(String(value[Number(key) - 1]))?.[0];
    const isPassphrase = name === 'client_cert' && key === '2';
    yield* texts(
      item,
      [...path, key],
      isPassphrase ? 'passphrase' : flag && !String(item).startsWith('-') ? flag : key,
    );
  }
}

/** Takes any shape, so that a faulty entry is audited too. */
export function weaknessesOf(entry: unknown, expand: (text: string) => string): Weakness[] {
  const found: Weakness[] = [];
  for (const { where, name, value } of texts(entry, [])) {
    if (holdsSecret(name === 'client_key' ? '' : name, value)) {
      found.push({
        kind: 'literal_secret',
        problem: `${where} holds a literal secret`,
        fix: 'Move it to .env, and write ${NAME} here.',
      });
    }
    if (name === 'ssl_verify' && /^(false|no|off|0)$/i.test(expand(value))) {
      found.push({
        kind: 'verification_off',
        problem: 'ssl_verify switches certificate verification off',
        fix: "Set it to the path of the server's CA bundle.",
      });
    }
    const url = where === 'url' ? URL.parse(expand(value)) : null;
    if (url?.protocol === 'http:' && !LOOPBACK.test(url.hostname)) {
      found.push({
        kind: 'plain_http',
        problem: 'url is plain HTTP, which anyone on the path can read',
        fix: 'Use its https:// address.',
      });
    }
  }
  return found;
}
