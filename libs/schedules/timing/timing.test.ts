import fc from 'fast-check';
import { Temporal } from 'temporal-polyfill';
import { expect, test } from 'vitest';
import { readWhen } from './read-when.ts';
import { describeTiming, nextTime, nextTimes, spellTiming, type Timing } from './timing.ts';

// A Friday, two days before the clocks go forward in Paris.
const NOW = new Date('2030-03-29T10:00:00Z');
const read = (text: string) => readWhen(text, 'Europe/Paris', NOW);
const cron = (expression: string): Timing => ({ kind: 'cron', expression, typed: expression });

test.each([
  ['0 8 * * 1-5', '0 8 * * 1-5'],
  ['  “0\t8 * *\u00A0mon–fri”\u200B\r\n', '0 8 * * MON-FRI'],
  ['@daily', '0 0 * * *'],
  ['Every weekday at 8', '0 8 * * 1-5'],
  ['weekdays 8am.', '0 8 * * 1-5'],
  ['Mon-Fri at 8.30', '30 8 * * 1-5'],
  ['daily at 12 a.m.', '0 0 * * *'],
  ['every evening at 7', '0 19 * * *'],
  ['every day at 9am and 5pm', '0 9,17 * * *'],
  ['at 18:30 on Tuesdays and Thursdays', '30 18 * * 2,4'],
  ['every Fri to Sun at noon', '0 12 * * 5-7'],
  ['every month on the 1st at 9', '0 9 1 * *'],
  ['the last day of every month at 17:00', '0 17 L * *'],
])('%j is the cron expression %s', (typed, expression) => {
  expect(read(typed)).toMatchObject({ kind: 'cron', expression });
});

test.each([
  ['every 30m', 'Every 30 minutes'],
  ['30m', 'Every 30 minutes'],
  ['Every 2 Hours', 'Every 2 hours'],
  ['every 1h30m', 'Every 90 minutes'],
  ['every 60s', 'Every minute'],
  ['hourly', 'Every hour'],
  ['every day at 7', 'At 07:00, every day'],
])('%j is described as %s, and reads back', (typed, words) => {
  expect(describeTiming(read(typed), 'Europe/Paris')).toBe(words);
  expect(read(spellTiming(read(typed), 'Europe/Paris'))).toEqual(read(typed));
});

test.each([
  ['2030-04-01T09:00', '2030-04-01T07:00:00.000Z'],
  ['2030-04-01 09:00:00', '2030-04-01T07:00:00.000Z'],
  ['2030-04-01T09:00:00.250Z', '2030-04-01T09:00:00.250Z'],
  ['2030-04-01T09:00-05:00', '2030-04-01T14:00:00.000Z'],
  ['2030-03-31T02:30', '2030-03-31T01:30:00.000Z'],
  ['in 20 minutes', '2030-03-29T10:20:00.000Z'],
  ['in an hour', '2030-03-29T11:00:00.000Z'],
  ['tomorrow at 9:30', '2030-03-30T08:30:00.000Z'],
  ['Monday at 9', '2030-04-01T07:00:00.000Z'],
  ['on 5 April at 3pm', '2030-04-05T13:00:00.000Z'],
  ['at 10:00', '2030-03-30T09:00:00.000Z'],
])('%j is once, at %s', (typed, at) => {
  expect(read(typed)).toEqual({ kind: 'once', at });
});

test.each([
  ['every 10s', /at most once a minute/],
  ['every 90s', /whole number of minutes/],
  ['* * * * * *', /has 6 fields/],
  ['0 8 * *', /has 4 fields/],
  ['0 25 * * *', /never comes/],
  ['0 0 30 2 *', /never comes/],
  ['2020-01-01T00:00', /has passed/],
  ['2030-02-30T09:00', /not on the calendar/],
  ['04/05/2030 9:00', /day or its month first/],
  ['tomorrow', /no time of day/],
  ['in 99999999999999999999 days', /ten years/],
  ['every other monday at 9', /not a time/],
  ['every day at 8:00 and 17:30', /not a time/],
  ['every weekday at 8 except holidays', /not a time/],
])('%j is refused', (typed, why) => {
  expect(() => read(typed)).toThrow(why);
});

test('after downtime an interval keeps its rhythm', () => {
  expect(nextTime(read('every 1h'), 'UTC', new Date('2030-04-02T10:17:00Z'))).toEqual(
    new Date('2030-04-02T11:00:00Z'),
  );
});

test('both of two times that the clocks skip still run', () => {
  expect(nextTimes(cron('15,45 2 * * *'), 'Europe/Paris', new Date('2030-03-30T12:00:00Z'), 3)).toEqual(
    ['2030-03-31T01:15Z', '2030-03-31T01:45Z', '2030-04-01T00:15Z'].map((time) => new Date(time)),
  );
});

const HOUR = 3_600_000;
const changes = Intl.supportedValuesOf('timeZone').flatMap((zone) => {
  const first = Temporal.PlainDate.from('2026-01-01').toZonedDateTime(zone);
  if (first.offset === first.add({ months: 6 }).offset) return [];
  const spring = first.getTimeZoneTransition('next')!;
  return [spring, spring.getTimeZoneTransition('next')].filter((change) => change !== null);
});
const SEEDED = { seed: 20_300_329, numRuns: 300 };

test('around any change of the clocks, a daily time runs once for each day', () => {
  expect(changes.length).toBeGreaterThan(200);
  fc.assert(
    fc.property(fc.constantFrom(...changes), fc.integer({ min: -150, max: 150 }), (change, minutes) => {
      const { hour, minute } = change.toPlainDateTime().add({ minutes });
      const start = change.toPlainDate().subtract({ days: 2 });
      const after = new Date(start.toZonedDateTime(change.timeZoneId).epochMilliseconds - 1);
      const times = nextTimes(cron(`${minute} ${hour} * * *`), change.timeZoneId, after, 5);
      const clock = { timeZone: change.timeZoneId, dateStyle: 'short', timeStyle: 'short' } as const;
      const wanted = times.map((_, days) =>
        start.add({ days }).toPlainDateTime({ hour, minute }).toString().slice(0, 16).replace('T', ' '),
      );
      // Only a time that does not exist on its day may read otherwise.
      const moved = times.filter((time, day) => time.toLocaleString('sv', clock) !== wanted[day]);
      expect(moved.length).toBeLessThanOrEqual(1);
      for (const time of moved)
        expect(Math.abs(time.getTime() - change.epochMilliseconds - HOUR)).toBeLessThanOrEqual(HOUR);
      for (const [day, time] of times.slice(1).entries()) {
        expect(Math.abs(time.getTime() - times[day]!.getTime() - 24 * HOUR)).toBeLessThanOrEqual(2 * HOUR);
      }
    }),
    SEEDED,
  );
});

test('around any change of the clocks, "every 15 minutes" keeps its pace from any moment', () => {
  const QUARTER = HOUR / 4;
  fc.assert(
    fc.property(
      fc.constantFrom(...changes),
      fc.integer({ min: -2 * HOUR, max: 2 * HOUR }),
      (change, shift) => {
        const after = change.epochMilliseconds + shift;
        const next = nextTime(cron('*/15 * * * *'), change.timeZoneId, new Date(after));
        expect(next?.getTime()).toBe((Math.floor(after / QUARTER) + 1) * QUARTER);
      },
    ),
    SEEDED,
  );
});
