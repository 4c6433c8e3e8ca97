import { casual } from 'chrono-node/en';
import { Temporal } from 'temporal-polyfill';
import { formatInZone, WHEN_EXAMPLES } from '#contracts/schedules';
import { invalid, messageOf, type RoostError } from '#errors';
import { cronOfPhrase, minutesIn } from './phrases.ts';
import { describeTiming, nextTime, offsetAt, type Timing } from './timing.ts';

const MAX_MINUTES = 10 * 366 * 1440;
const SHORTHANDS = new Map([
  ['hourly', 'every hour'],
  ['daily', 'every day'],
  ['weekly', 'every week'],
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);
const CRON = /^[\d*,/-]+ [\d*,/-]+( \S+){2,}$/;

/** Reads when something is to run, as people type it. It throws unless all of the text is understood. */
export function readWhen(typed: string, timeZone: string, now: Date): Timing {
  const tidy = tidied(typed);
  const text = SHORTHANDS.get(tidy) ?? tidy;
  const expression = CRON.test(text) ? text.toUpperCase() : cronOfPhrase(text);
  if (expression) return readCron(expression, typed, timeZone, now);

  const minutes = minutesIn(text.replace(/^(@?every|each) /, ''));
  if (minutes !== undefined) return readInterval(minutes, typed, now);

  const at = readMoment(text.replace(/^once,? /, ''), timeZone, now);
  if (!at) throw unreadable(typed, 'is not a time that Roost understands');
  if (!(at.getTime() - now.getTime() <= MAX_MINUTES * 60_000))
    throw unreadable(typed, 'is over ten years away');
  if (at > now) return { kind: 'once', at: at.toISOString() };
  throw invalid(
    'time_passed',
    `${formatInZone(at, timeZone)} has passed in ${timeZone}.`,
    'Give a later time.',
  );
}

/** Without what pasting and phones' keyboards add. */
function tidied(typed: string): string {
  return typed
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Cf}|["'`“”‘’]/gu, '')
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/\.$/, '');
}

function unreadable(typed: string, why: string): RoostError {
  return invalid(
    'invalid_when',
    `"${typed}" ${why}.`,
    `Write it like ${WHEN_EXAMPLES} or "2030-06-01T09:00".`,
  );
}

function readCron(expression: string, typed: string, timeZone: string, now: Date): Timing {
  const fields = expression.split(' ').length;
  if (fields !== 5)
    throw unreadable(
      typed,
      `has ${fields} fields, where cron has five: minute, hour, day, month and weekday`,
    );
  // The parser would pick another value for H each time.
  if (/\bH\b/.test(expression)) throw unreadable(typed, 'uses H, which is not standard cron');
  const timing = { kind: 'cron', expression, typed } as const;
  try {
    nextTime(timing, timeZone, now);
    describeTiming(timing, timeZone);
  } catch (error) {
    throw unreadable(typed, `never comes: ${messageOf(error).replace(/\.$/, '')}`);
  }
  return timing;
}

function readInterval(minutes: number, typed: string, now: Date): Timing {
  if (minutes < 1)
    throw invalid('too_frequent', 'A schedule can run at most once a minute.', 'Use "every 1m" or longer.');
  if (minutes > MAX_MINUTES) throw unreadable(typed, 'is over ten years');
  if (Math.abs(minutes - Math.round(minutes)) > 1e-6)
    throw unreadable(typed, 'is not a whole number of minutes');
  return { kind: 'interval', minutes: Math.round(minutes), since: now.toISOString() };
}

function readMoment(text: string, timeZone: string, now: Date): Date | undefined {
  const minutes = text.startsWith('in ') ? minutesIn(text.slice(3)) : undefined;
  if (minutes !== undefined) return new Date(now.getTime() + minutes * 60_000);
  if (/^\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.,+z-]*$/.test(text)) return readIso(text, timeZone);
  if (/\d[/.-]\d+[/.-]\d|\d\/\d/.test(text.replace(/\d{4}-\d\d-\d\d/, ''))) {
    throw unreadable(text, 'could have its day or its month first');
  }

  const reference = { instant: now, timezone: offsetAt(now.getTime(), timeZone) / 60_000 };
  const [found] = casual.parse(text, reference, { forwardDate: true });
  const bare = (words: string): string => words.replace(/^(on|at) /, '');
  if (!found || found.end || bare(found.text) !== bare(text)) return undefined;
  const { start } = found;
  if (!start.isCertain('hour')) throw unreadable(text, 'names no time of day');
  if (start.isCertain('timezoneOffset')) return start.date();
  // The offset on that day may not be today's.
  const [year = 0, month = 0, day = 0, hour, minute] = (
    ['year', 'month', 'day', 'hour', 'minute'] as const
  ).map((unit) => start.get(unit) ?? 0);
  return new Date(
    Temporal.ZonedDateTime.from({ year, month, day, hour, minute, timeZone }).epochMilliseconds,
  );
}

function readIso(text: string, timeZone: string): Date {
  try {
    const hasOffset = /[z+-]/.test(text.slice(10));
    const moment = hasOffset
      ? Temporal.Instant.from(text)
      : Temporal.PlainDateTime.from(text).toZonedDateTime(timeZone);
    return new Date(moment.epochMilliseconds);
  } catch {
    throw unreadable(text.toUpperCase(), 'is not on the calendar');
  }
}
