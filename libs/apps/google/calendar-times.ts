import type { calendar_v3 } from '@googleapis/calendar';
import { Temporal } from 'temporal-polyfill';
import { invalid } from '#errors';

type EventTime = calendar_v3.Schema$EventDateTime;
export interface EventTimes {
  start: EventTime;
  end: EventTime;
}

const isDate = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text);
const hasOffset = (text: string): boolean => /:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)$/i.test(text);
const rfc3339 = (time: Temporal.ZonedDateTime): string =>
  time.toString({ timeZoneName: 'never', smallestUnit: 'second' });

function parse(text: string, zone: string): Temporal.ZonedDateTime {
  try {
    if (hasOffset(text)) return Temporal.Instant.from(text).toZonedDateTimeISO(zone);
    return Temporal.PlainDateTime.from(text).toZonedDateTime(zone);
  } catch {
    throw invalid(
      'invalid_time',
      `"${text}" in "${zone}" is not a time.`,
      'Write times like 2027-03-01T09:30, days like 2027-03-01 and zones like Europe/Berlin.',
    );
  }
}

/** An appointment is never guessed: a clock time that a change of daylight saving skips or doubles is refused. */
function parseExactly(text: string, zone: string): Temporal.ZonedDateTime {
  const time = parse(text, zone);
  if (hasOffset(text)) return time;
  const local = Temporal.PlainDateTime.from(text);
  const [earlier, later] = (['earlier', 'later'] as const).map((disambiguation) =>
    rfc3339(local.toZonedDateTime(zone, { disambiguation })),
  );
  if (earlier === later) return time;
  throw invalid(
    'ambiguous_time',
    `The clocks in ${zone} change then, so ${text} happens twice or not at all.`,
    `Give it with an offset: ${earlier} or ${later}.`,
  );
}

/** A day given as the end is included. The defaults are now, and a week from the start. */
export function period(
  from: string | undefined,
  to: string | undefined,
  zone: string,
): { timeMin: string; timeMax: string } {
  const start = parse(from ?? new Date().toISOString(), zone);
  const end = to ? parse(to, zone).add({ days: isDate(to) ? 1 : 0 }) : start.add({ days: 7 });
  requireOrder(start, end);
  return { timeMin: rfc3339(start), timeMax: rfc3339(end) };
}

/**
 * Without an end, the event keeps the length of `before`, or lasts an hour or a day. Clock times are read in
 * `zone`; a series repeats in `eventZone`. The nulls let a patch turn an all-day event into a timed one and back.
 */
export function eventTimes(
  start: string,
  end: string | undefined,
  zone: string,
  eventZone = zone,
  before?: calendar_v3.Schema$Event,
): EventTimes {
  if (end && isDate(start) !== isDate(end)) {
    throw invalid(
      'invalid_time',
      'One of start and end is a day and the other a time.',
      'Give two days or two times.',
    );
  }
  if (isDate(start)) {
    const first = parse(start, 'UTC');
    const days =
      before?.start?.date && before.end?.date
        ? Temporal.PlainDate.from(before.start.date).until(before.end.date).days
        : 1;
    // Google's end is the day after the last.
    const after = end ? parse(end, 'UTC').add({ days: 1 }) : first.add({ days });
    requireOrder(first, after);
    const day = (time: Temporal.ZonedDateTime): EventTime => ({
      date: time.toPlainDate().toString(),
      dateTime: null,
    });
    return { start: day(first), end: day(after) };
  }
  const first = parseExactly(start, zone);
  const length = Date.parse(before?.end?.dateTime ?? '') - Date.parse(before?.start?.dateTime ?? '');
  const last = end ? parseExactly(end, zone) : first.add({ milliseconds: length || 3_600_000 });
  requireOrder(first, last);
  const moment = (time: Temporal.ZonedDateTime): EventTime => ({
    dateTime: rfc3339(time.withTimeZone(eventZone)),
    timeZone: eventZone,
    date: null,
  });
  return { start: moment(first), end: moment(last) };
}

function requireOrder(start: Temporal.ZonedDateTime, end: Temporal.ZonedDateTime): void {
  if (end.epochMilliseconds > start.epochMilliseconds) return;
  throw invalid('invalid_time', 'The end is not after the start.', 'Give a later end.');
}

export function showTime(time: string, zone: string): string {
  return rfc3339(parse(time, zone));
}

/** In the same terms as the tools take, so that a time which was read can be written back. */
export function showTimes({ start, end }: calendar_v3.Schema$Event, zone: string): object {
  if (start?.date && end?.date) {
    return {
      start: start.date,
      end: Temporal.PlainDate.from(end.date).subtract({ days: 1 }).toString(),
      all_day: true,
    };
  }
  return {
    start: start?.dateTime && showTime(start.dateTime, zone),
    end: end?.dateTime && showTime(end.dateTime, zone),
  };
}
