export interface ServiceCredential {
  headers?: Record<string, string>;
  /** For services that take their key in the address. */
  query?: Record<string, string>;
}

/** The value, the token after a scheme, and the parts of a Basic login. Short parts are ordinary words. */
function secretsIn(value: string): string[] {
  const [, scheme, token] = /^(\w+) +(\S+)$/.exec(value) ?? [];
  if (!token) return [value];
  if (scheme?.toLowerCase() !== 'basic') return [token];
  const login = Buffer.from(token, 'base64').toString();
  const [user = '', password] = login.split(/:(.*)/s);
  // Some services take the key as the user name, with no password or a filler.
  return [token, login, password && password.length > 3 ? password : user];
}

function spellings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const form = new URLSearchParams({ s: secret }).toString().slice(2);
  const base64 = Buffer.from(secret).toString('base64').replace(/=+$/, '');
  return [secret, json, json.replaceAll('/', '\\/'), encodeURIComponent(secret), form, base64];
}

/** Services echo requests in errors and in links. This works on bytes, so it covers files too. */
export function redact(content: Buffer, { headers, query }: ServiceCredential): Buffer {
  const values = [...Object.values(headers ?? {}), ...Object.values(query ?? {})];
  const secrets = values
    .flatMap((value) => secretsIn(value.trim()))
    .filter(Boolean)
    .flatMap(spellings);
  let text = content.toString('latin1');
  for (const secret of secrets.toSorted((a, b) => b.length - a.length)) {
    text = text.replaceAll(Buffer.from(secret).toString('latin1'), '[credential]');
  }
  return Buffer.from(text, 'latin1');
}
