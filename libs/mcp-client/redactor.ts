import { isRemote, type ServerEntry } from './server-entry.ts';

const MASK = '[hidden]';
const SECRET_NAME = /auth|token|secret|pass|key|credential|cookie|session|signature|dsn/i;
const TOKEN_LIKE = /^(?=.*\d)[\w.~=%-]{20,}$/;
const AUTHORIZATION = /\b(Bearer|Basic) (?=[\w.~+/-]{0,200}\d)[\w.~+/-]{12,}=*/g;
const PASSWORD_IN_URL = /(:\/\/[^\s/:@]{0,200}):[^\s/@]{1,200}@/g;
/** Hiding anything shorter would shred ordinary words, and show where the value occurs. */
const SHORTEST_SECRET = 4;
const RECENT_TOKENS = 4;
const EXCERPT_LENGTH = 300;

/** Takes an entry's credentials out of text that a person or a log will see. */
export class Redactor {
  private readonly fixed: string[];
  private recent: string[] = [];
  private forms: string[] | undefined;

  constructor(entry: ServerEntry) {
    this.fixed = secretsOf(entry);
  }

  /** Adds an Authorization value that came from the credentials port. */
  remember(authorization: string): void {
    if (this.recent[0] === authorization) return;
    this.recent = [authorization, ...this.recent].slice(0, RECENT_TOKENS);
    this.forms = undefined;
  }

  readonly redact = (text: string): string => {
    this.forms ??= writtenForms([...this.fixed, ...this.recent.map(withoutScheme)]);
    let rest = this.forms.reduce((left, secret) => left.replaceAll(secret, MASK), text);
    // A plain search gets through a large result many times faster than a pattern.
    if (rest.includes('Bearer ') || rest.includes('Basic ')) rest = rest.replace(AUTHORIZATION, `$1 ${MASK}`);
    return rest.includes('@') ? rest.replace(PASSWORD_IN_URL, `$1:${MASK}@`) : rest;
  };

  /** One short, printable line of a server's text. Redacted before it is cut, so that no half of a secret remains. */
  excerpt(text: string): string {
    const line = this.redact(text)
      .replace(/[\p{Cc}\s]+/gu, ' ')
      .trim();
    return line.length > EXCERPT_LENGTH ? `${line.slice(0, EXCERPT_LENGTH)}…` : line;
  }

  /** Without the user, password and query, any of which may be a credential. */
  address(url: URL): string {
    return this.excerpt(url.origin + url.pathname);
  }
}

function withoutScheme(value: string): string {
  return value.trim().replace(/^[A-Za-z]+ +/, '');
}

function writtenForms(secrets: string[]): string[] {
  const forms = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [
      secret,
      encodeURIComponent(secret.toWellFormed()),
      JSON.stringify(secret).slice(1, -1),
    ]);
  return [...new Set(forms)].sort((a, b) => b.length - a.length);
}

function secretValues(pairs: Iterable<readonly [string, string]>): string[] {
  return [...pairs]
    .filter(([name, value]) => SECRET_NAME.test(name) || TOKEN_LIKE.test(value))
    .map(([, value]) => value);
}

function secretsOf(entry: ServerEntry): string[] {
  const secrets = [...(entry.secrets ?? [])];
  if (entry.transport === 'stdio') {
    const args = entry.args ?? [];
    const flags = args.map((arg, index): [string, string] => {
      const joined = /^(-[^=]+)=(.*)$/s.exec(arg);
      if (joined) return [joined[1]!, joined[2]!];
      return [args[index - 1]?.match(/^-[^=]+$/)?.[0] ?? '', arg];
    });
    secrets.push(...secretValues(Object.entries(entry.env ?? {})), ...secretValues(flags));
  }
  if (isRemote(entry)) {
    secrets.push(...secretValues(Object.entries(entry.headers ?? {})).map(withoutScheme));
    secrets.push(entry.tls?.passphrase ?? '', entry.oauth?.clientSecret ?? '');
    const url = URL.parse(entry.url);
    if (url) {
      secrets.push(url.password, ...secretValues(url.searchParams));
      secrets.push(...url.pathname.split('/').filter((segment) => TOKEN_LIKE.test(segment)));
    }
  }
  return secrets;
}
