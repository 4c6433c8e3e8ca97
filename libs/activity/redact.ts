const MASK = '[hidden]';
const SECRET_NAME =
  'authorization|token|secret|passw(?:or)?d|passphrase|(?:api|access|private)[_-]?key|credential|cookie';
const SECRET_KEY = new RegExp(SECRET_NAME, 'i');
const MAX_DETAIL_LENGTH = 1000;
// Text is redacted before its final cut, so that no half of a secret remains.
const MAX_SCANNED_LENGTH = 4000;

const PATTERNS: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^]*/g, MASK],
  [/\b(Bearer|Basic) [\w.~+/=-]{8,}/g, `$1 ${MASK}`],
  [/(:\/\/[^\s/:@]{0,200}):[^\s/@]{1,200}@/g, `$1:${MASK}@`],
  [
    new RegExp(
      `((?:${SECRET_NAME})\\w{0,20}\\\\?["']?(?:=| is |: ?))(?:\\\\?"[^"]*"|'[^']*'|[^\\s&"',]+)`,
      'gi',
    ),
    `$1${MASK}`,
  ],
];
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

function redactText(text: string): string {
  const scanned = text.slice(0, MAX_SCANNED_LENGTH);
  return (
    PATTERNS.reduce((rest, [pattern, mask]) => rest.replace(pattern, mask), scanned)
      // A long run of letters and digits is a key more often than a word.
      .replace(/[\w+=-]{24,}/g, (run) => (/\d/.test(run) && !UUID.test(run) ? MASK : run))
  );
}

/** Text for the log, without what is named or shaped like a credential. */
export function redact(detail: unknown): string {
  if (detail === undefined) return '';
  let room = MAX_SCANNED_LENGTH;
  const hide = (key: string, value: unknown): unknown => {
    room -= key.length + 4;
    if (room < 0) return undefined;
    if (SECRET_KEY.test(key)) return MASK;
    if (Array.isArray(value)) return value.slice(0, 100);
    if (typeof value !== 'string') return value;
    room -= value.length;
    return redactText(value);
  };
  const text = typeof detail === 'string' ? redactText(detail) : JSON.stringify(detail, hide);
  return text.length > MAX_DETAIL_LENGTH ? `${text.slice(0, MAX_DETAIL_LENGTH)}…` : text;
}
