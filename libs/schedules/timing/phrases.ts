const DAY_NAMES = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const DAY_GROUPS = new Map([
  ['day', '*'],
  ['daily', '*'],
  ['weekday', '1-5'],
  ['workday', '1-5'],
  ['weekend', '0,6'],
]);
const UNIT_MINUTES = new Map([
  ['s', 1 / 60],
  ['m', 1],
  ['h', 60],
  ['d', 1440],
  ['w', 10_080],
]);

const UNIT = 's|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?';
const AMOUNT = new RegExp(String.raw`(\d+(?:\.\d+)?|an? )? ?(${UNIT})(?![a-z])(?: and | )?`, 'gy');
const TIME = String.raw`(?:\d{1,2}(?:[:.]\d\d)?(?: ?[ap]\.?m\.?)?|noon|midnight)`;
const AND = /, and |, ?| and | & /;
const TIMES = `${TIME}(?:(?:${AND.source})${TIME})*`;
const DAYS_THEN_TIMES = new RegExp(`^(?<days>.+?),? (?:at )?(?<times>${TIMES})$`);
const TIMES_THEN_DAYS = new RegExp(`^(?:at )?(?<times>${TIMES}),? (?<days>.+)$`);
const DAY_OF_MONTH =
  /^(?:month(?:ly)? on (?:the )?(\d\d?|last)(?:st|nd|rd|th| day)?|(?:the )?(\d\d?|last)(?:st|nd|rd|th| day) of (?:every|each|the) month)$/;

/** Such as `90m`, `1h 30m`, `2 hours` or `hour`. */
export function minutesIn(text: string): number | undefined {
  const amounts = [...text.matchAll(AMOUNT)];
  if (!text || amounts.map(([whole]) => whole).join('') !== text) return undefined;
  return amounts.reduce(
    (sum, [, count = '', unit = '']) =>
      sum + (/\d/.test(count) ? Number(count) : 1) * (UNIT_MINUTES.get(unit.charAt(0)) ?? 0),
    0,
  );
}

/** The cron expression for such as `every weekday at 8` or `9:30 on mondays and fridays`. */
export function cronOfPhrase(text: string): string | undefined {
  const { days = '', times = '' } = (DAYS_THEN_TIMES.exec(text) ?? TIMES_THEN_DAYS.exec(text))?.groups ?? {};
  // "Monday at 9" is one Monday.
  if (!/\b(every|each|daily|monthly|weekly)\b|days\b|weekends|-| (to|through) /.test(days)) return undefined;
  const [, named = '', partOfDay] =
    /^(?:every |each |(?:weekly )?on )?(.*?) ?(morning|afternoon|evening)?$/.exec(days) ?? [];
  const dayFields = dayFieldsOf(named || 'day');
  const clock = times.split(AND).map((time) => readTime(time, partOfDay));
  const minutes = new Set(clock.map(({ minute }) => minute));
  const hours = new Set(clock.map(({ hour }) => hour));
  // Cron runs at every pairing of its minutes and hours, so it cannot say "8:00 and 17:30".
  if (
    !dayFields ||
    minutes.size * hours.size > new Set(clock.map(({ hour, minute }) => `${hour}:${minute}`)).size
  )
    return undefined;
  return `${[...minutes].join(',')} ${[...hours].join(',')} ${dayFields}`;
}

function dayFieldsOf(text: string): string | undefined {
  const [, before, after] = DAY_OF_MONTH.exec(text) ?? [];
  const dayOfMonth = before ?? after;
  if (dayOfMonth) return `${dayOfMonth.replace('last', 'L')} * *`;
  const group = DAY_GROUPS.get(text.replace(/s$/, ''));
  if (group) return `* * ${group}`;
  const days = text.split(AND).map((range) => range.split(/ ?- ?| to | through /).map(dayNumber));
  if (days.some((ends) => ends.length > 2 || ends.includes(-1))) return undefined;
  return `* * ${days.map(([first, last]) => (last === undefined ? first : `${first}-${last || 7}`)).join(',')}`;
}

function dayNumber(word: string): number {
  const stem = word.replace(/s$/, '');
  return stem.length < 3 ? -1 : DAY_NAMES.findIndex((name) => name.startsWith(stem));
}

function readTime(text: string, partOfDay: string | undefined): { hour: number; minute: number } {
  if (text === 'noon' || text === 'midnight') return { hour: text === 'noon' ? 12 : 0, minute: 0 };
  const [hour = 0, minute = 0] = (text.match(/\d+/g) ?? []).map(Number);
  const half = /[ap]/.exec(text)?.[0] ?? (partOfDay && (partOfDay === 'morning' ? 'a' : 'p'));
  return { hour: half && hour <= 12 ? (hour % 12) + (half === 'p' ? 12 : 0) : hour, minute };
}
