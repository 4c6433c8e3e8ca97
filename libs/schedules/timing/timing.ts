import { CronExpressionParser } from 'cron-parser';
import cronstrue from 'cronstrue';
import { Temporal } from 'temporal-polyfill';
import { formatInZone } from '#contracts/schedules';

export type Timing =
  | { kind: 'cron'; expression: string; typed: string }
  | { kind: 'interval'; minutes: number; since: string }
  | { kind: 'once'; at: string };

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

/** The first due time after a moment, if there is one. */
export function nextTime(timing: Timing, timeZone: string, after: Date): Date | undefined {
  if (timing.kind === 'cron') return new Date(nextOfCron(timing.expression, timeZone, after.getTime()));
  if (timing.kind === 'once') return new Date(timing.at) > after ? new Date(timing.at) : undefined;
  const [since, step] = [Date.parse(timing.since), timing.minutes * MINUTE];
  return new Date(since + (Math.floor((after.getTime() - since) / step) + 1) * step);
}

export function nextTimes(timing: Timing, timeZone: string, after: Date, count: number): Date[] {
  const next = count > 0 ? nextTime(timing, timeZone, after) : undefined;
  return next ? [next, ...nextTimes(timing, timeZone, next, count - 1)] : [];
}

/**
 * The parser finds readings of a clock that never changes, and the zone's rules turn each into a moment. A reading
 * that the zone skips is moved on by the length of the gap. One that it repeats counts the first time, or both
 * times for an expression that runs every hour, which would otherwise fall silent for an hour.
 */
function nextOfCron(expression: string, timeZone: string, after: number): number {
  // Near a change of the clocks, a reading that is already behind can still belong to a moment ahead.
  const offset = Math.min(...[-DAY, 0, DAY].map((shift) => offsetAt(after + shift, timeZone)));
  const readings = CronExpressionParser.parse(expression, {
    currentDate: new Date(after + offset),
    tz: 'UTC',
  });
  const everyHour = readings.fields.hour.values.length === 24;
  let best = Infinity;
  for (;;) {
    const reading = onClock(readings.next().getTime(), 'UTC').toPlainDateTime();
    const moment = (disambiguation: 'earlier' | 'compatible' | 'later'): number =>
      reading.toZonedDateTime(timeZone, { disambiguation }).epochMilliseconds;
    if (moment('earlier') >= best) return best;
    const moments = everyHour ? [moment('compatible'), moment('later')] : [moment('compatible')];
    best = Math.min(best, ...moments.filter((each) => each > after));
  }
}

function onClock(moment: number, timeZone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(moment).toZonedDateTimeISO(timeZone);
}

export function offsetAt(moment: number, timeZone: string): number {
  return onClock(moment, timeZone).offsetNanoseconds / 1e6;
}

export function describeTiming(timing: Timing, timeZone: string): string {
  if (timing.kind === 'once') return `Once, on ${formatInZone(timing.at, timeZone)}`;
  if (timing.kind === 'cron') {
    const words = cronstrue.toString(timing.expression, { use24HourTimeFormat: true });
    return /^At [^*]*$/.test(words) && /^[\d,]+ [\d,]+ \* \* \*$/.test(timing.expression)
      ? `${words}, every day`
      : words;
  }
  const units = [
    ['day', 1440],
    ['hour', 60],
  ] as const;
  const [unit, length] = units.find(([, each]) => timing.minutes % each === 0) ?? ['minute', 1];
  const count = timing.minutes / length;
  return count === 1 ? `Every ${unit}` : `Every ${count} ${unit}s`;
}

/** Text that reads back as the same timing. */
export function spellTiming(timing: Timing, timeZone: string): string {
  if (timing.kind === 'cron') return timing.typed;
  if (timing.kind === 'interval') return describeTiming(timing, timeZone).toLowerCase();
  return onClock(Date.parse(timing.at), timeZone).toString({ timeZoneName: 'never', smallestUnit: 'second' });
}
