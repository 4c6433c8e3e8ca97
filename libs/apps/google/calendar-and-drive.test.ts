import { describe, expect, test } from 'vitest';
import { calendarApp, driveApp, GOOGLE_SCOPES } from '../index.ts';
import { googleWorld, OWNER, scope } from '../testing/google.ts';

const { google, signIn, sent } = await googleWorld();
const calendar = await signIn(calendarApp, GOOGLE_SCOPES['google-calendar']);
const drive = await signIn(driveApp, GOOGLE_SCOPES['google-drive']);
const EVENTS = '/calendar/v3/calendars/primary/events';

describe('calendar', () => {
  const { app, call } = calendar;
  const create = (args: object) => call('create_event', { title: 'Meeting', ...args });

  test("clock times are the calendar's own, and are shown in the zone that is asked for", async () => {
    expect(await create({ start: '2027-03-20T09:00' })).toMatchObject({
      start: '2027-03-20T09:00:00+01:00',
      end: '2027-03-20T10:00:00+01:00',
    });
    const day = { from: '2027-03-20', to: '2027-03-20', time_zone: 'America/New_York' };
    expect((await call('list_events', day)).events).toMatchObject([{ start: '2027-03-20T04:00:00-04:00' }]);
    expect(sent(/^GET .*events$/).at(-1)!.query).toMatchObject({
      singleEvents: 'true',
      timeMax: '2027-03-21T00:00:00-04:00',
    });
    const [{ busy }] = (await call('free_busy', day)).calendars;
    expect(busy).toEqual([['2027-03-20T04:00:00-04:00', '2027-03-20T05:00:00-04:00']]);
    expect((await call('list_calendars')).calendars).toMatchObject([{ id: 'primary' }]);
  });

  test.each([
    [{ start: '2027-03-28T02:30' }, 'ambiguous_time'],
    [{ start: '2027-10-31T02:30' }, 'ambiguous_time'],
    [{ start: '2027-02-30T10:00' }, 'invalid_time'],
    [{ start: '2027-02-01T10:00', end: '2027-02-01T09:00' }, 'invalid_time'],
    [{ start: '2027-02-01', end: '2027-02-01T09:00' }, 'invalid_time'],
    [{ start: '2027-02-01T10:00', time_zone: 'Europe/Nowhere' }, 'invalid_time'],
  ])('refuses %j', (args, code) => expect(create(args)).rejects.toMatchObject({ code }));

  test('a series keeps its own zone and its length when it is moved', async () => {
    const recurrence = ['RRULE:FREQ=WEEKLY;BYDAY=MO'];
    const { id } = await create({
      start: '2027-03-01T09:00',
      end: '2027-03-01T09:30',
      time_zone: 'America/New_York',
      recurrence,
    });
    await call('update_event', { event_id: id, start: '2027-03-15T15:00' });
    expect(await google.api(OWNER, `${EVENTS}/${id}`)).toMatchObject({
      recurrence,
      start: { dateTime: '2027-03-15T10:00:00-04:00', timeZone: 'America/New_York' },
      end: { dateTime: '2027-03-15T10:30:00-04:00' },
    });
  });

  describe('this and following', () => {
    const stored = (id: string) => google.api(OWNER, `${EVENTS}/${id}`);
    /** A series on three Mondays, across a change of the clocks. Its occurrences are made as Google documents them. */
    async function mondays(rule: string, allDay = false) {
      const days = ['2027-03-22T09:00:00+01:00', '2027-03-29T09:00:00+02:00', '2027-04-05T09:00:00+02:00'];
      const start = days[0].slice(0, allDay ? 10 : 16);
      const { id } = await create({
        start,
        recurrence: [rule],
        location: 'Room 1',
        guests: ['colleague@example.com'],
      });
      const occurrences: string[] = [];
      for (const dateTime of days) {
        const at = allDay ? { date: dateTime.slice(0, 10) } : { dateTime };
        const event = { recurringEventId: id, originalStartTime: at, start: at, end: at };
        occurrences.push((await google.api(OWNER, EVENTS, event)).id);
      }
      const from = (index: number) => ({ event_id: occurrences[index], and_following: true });
      return { id, from };
    }

    test('ends the series and carries the rest, its guests and its count into a new one', async () => {
      const { id, from } = await mondays('RRULE:FREQ=WEEKLY;COUNT=3;BYDAY=MO');
      expect(await app.recipientsOf('update_event', from(1))).toEqual(['colleague@example.com']);
      await expect(call('update_event', { ...from(1), start: '2027-03-30T09:00' })).rejects.toMatchObject({
        code: 'recurrence_needed',
      });
      const rest = await call('update_event', { ...from(1), start: '2027-03-29T14:00' });
      expect((await stored(id)).recurrence).toEqual(['RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20270328T215959Z']);
      expect(await stored(rest.id)).toMatchObject({
        summary: 'Meeting',
        location: 'Room 1',
        attendees: [{ email: 'colleague@example.com' }],
        recurrence: ['RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=2'],
        start: { dateTime: '2027-03-29T14:00:00+02:00', timeZone: 'Europe/Berlin' },
        end: { dateTime: '2027-03-29T15:00:00+02:00' },
      });
    });

    test('from the first occurrence it is the whole series, and deleting only ends it', async () => {
      const { id, from } = await mondays('RRULE:FREQ=WEEKLY', true);
      expect(await call('update_event', { ...from(0), title: 'Review' })).toMatchObject({
        id,
        title: 'Review',
      });
      await call('delete_event', from(2));
      expect((await stored(id)).recurrence).toEqual(['RRULE:FREQ=WEEKLY;UNTIL=20270404']);
      await expect(call('delete_event', { event_id: id, and_following: true })).rejects.toMatchObject({
        code: 'not_an_occurrence',
      });
    });

    test('a failure between the two steps loses no occurrence, and says what was done', async () => {
      const { id, from } = await mondays('RRULE:FREQ=WEEKLY');
      google.fail({ on: /^PATCH/, status: 412 });
      await expect(call('update_event', { ...from(1), title: 'Review' })).rejects.toThrow(
        /new series \S+ was made/,
      );
      expect((await stored(id)).recurrence).toEqual(['RRULE:FREQ=WEEKLY']);
    });
  });

  test('one occurrence moves alone, and takes no recurrence', async () => {
    const recurrence = ['RRULE:FREQ=WEEKLY'];
    const series = await create({ start: '2027-03-22T09:00', end: '2027-03-22T09:30', recurrence });
    // The emulator expands no series, so this is an occurrence as Google documents it, after the clocks changed.
    const at = (time: string) => ({ dateTime: `2027-03-29T${time}:00+02:00`, timeZone: 'Europe/Paris' });
    const { id: event_id } = await google.api(OWNER, EVENTS, {
      recurringEventId: series.id,
      originalStartTime: at('09:00'),
      start: at('09:00'),
      end: at('09:30'),
    });
    await call('update_event', { event_id, start: '2027-03-29T14:00' });
    expect(await google.api(OWNER, `${EVENTS}/${event_id}`)).toMatchObject({
      start: at('14:00'),
      end: at('14:30'),
    });
    expect(await call('get_event', { event_id: series.id })).toMatchObject({ start: series.start });
    await expect(call('update_event', { event_id, recurrence })).rejects.toMatchObject({
      code: 'not_a_series',
    });
  });

  test('an all-day event ends on its last day, can become a timed one, and can be deleted', async () => {
    const { id, end } = await create({ start: '2027-05-01', end: '2027-05-03' });
    expect([end, (await google.api(OWNER, `${EVENTS}/${id}`)).end]).toEqual([
      '2027-05-03',
      { date: '2027-05-04' },
    ]);
    expect(await call('update_event', { event_id: id, start: '2027-06-01' })).toMatchObject({
      end: '2027-06-03',
    });
    expect(await call('update_event', { event_id: id, start: '2027-06-01T08:00Z' })).toMatchObject({
      start: '2027-06-01T10:00:00+02:00',
    });
    await call('delete_event', { event_id: id });
    await expect(call('get_event', { event_id: id })).rejects.toMatchObject({ code: 'not_found' });
  });

  test('everyone who would see a change is a recipient, and other guests keep their answers', async () => {
    const { id: event_id } = await google.api(OWNER, EVENTS, {
      start: { date: '2027-07-01' },
      end: { date: '2027-07-02' },
      organizer: { email: 'stranger@example.com' },
      attendees: [{ email: OWNER }, { email: 'colleague@example.com', responseStatus: 'declined' }],
    });
    const change = { event_id, add_guests: ['new@example.com', 'COLLEAGUE@example.com'] };
    expect(await app.recipientsOf('update_event', change)).toEqual([
      'colleague@example.com',
      'stranger@example.com',
      'new@example.com',
    ]);
    const elsewhere = { title: 'x', start: '2027-07-01', calendar_id: 'stranger@example.com' };
    expect(await app.recipientsOf('create_event', elsewhere)).toEqual(['stranger@example.com']);
    expect(await app.recipientsOf('delete_event', { event_id })).toBeUndefined();

    await call('respond_to_event', { event_id, response: 'accepted' });
    expect((await call('update_event', change)).guests).toEqual([
      { email: 'new@example.com', response: 'needsAction' },
      { email: 'colleague@example.com', response: 'declined' },
      { email: OWNER, response: 'accepted' },
    ]);
  });

  test.each(['..', '../../other'])('the id %s reaches nothing but events', async (event_id) => {
    await expect(call('delete_event', { event_id })).rejects.toThrow();
    expect(sent(/^DELETE (?!.*\/events\/[^/]+$)/)).toEqual([]);
  });

  test('pages hold each event once', async () => {
    for (const hour of [10, 11, 12]) await create({ title: `At ${hour}`, start: `2027-08-02T${hour}:00` });
    const first = await call('list_events', { from: '2027-08-01', limit: 2 });
    const second = await call('list_events', { ...first.next_page, limit: 2 });
    expect([...first.events, ...second.events].map(({ title }) => title)).toEqual([
      'At 10',
      'At 11',
      'At 12',
    ]);
  });

  test('with only the scope for free and busy times, it asks for the zone', async () => {
    const narrow = await signIn(calendarApp, [scope('calendar.freebusy')]);
    expect(await narrow.tools()).toMatchObject([{ name: 'free_busy' }]);
    await expect(narrow.call('free_busy')).rejects.toMatchObject({ code: 'time_zone_needed' });
    expect(await narrow.call('free_busy', { time_zone: 'UTC' })).toMatchObject({ time_zone: 'UTC' });
  });
});

describe('drive', () => {
  const { call, raw } = drive;

  test('uploads, finds and reads text and binary files', async () => {
    const { id } = await call('upload_file', { name: "owner's notes.md", text: 'Grüße' });
    const base64 = Buffer.from([0, 255, 13, 10, 128]).toString('base64');
    const binary = await call('upload_file', { name: 'data.bin', base64 });
    expect((await call('search_files', { text: "owner's" })).files).toMatchObject([
      { id, type: 'text/markdown', bytes: 7 },
    ]);
    expect(await call('read_file', { file_id: id })).toBe('Grüße');
    expect((await raw('read_file', { file_id: binary.id })).content).toMatchObject([
      { resource: { blob: base64 } },
    ]);
  });

  test("exports Google's own formats, and says what is left out", async () => {
    const make = async (kind: string) =>
      (
        await google.api(OWNER, '/drive/v3/files', {
          name: kind,
          mimeType: `application/vnd.google-apps.${kind}`,
        })
      ).id;
    expect(await call('read_file', { file_id: await make('spreadsheet') })).toContain('first sheet only');
    expect(sent(/export$/)).toMatchObject([{ query: { mimeType: 'text/csv' } }]);
    google.fail({ on: /export$/, status: 403, reason: 'exportSizeLimitExceeded' });
    await expect(call('read_file', { file_id: await make('document') })).rejects.toThrow('at most 10 MB');
    await expect(call('read_file', { file_id: await make('folder') })).rejects.toThrow(
      'search_files and folder_id',
    );
  });
});
