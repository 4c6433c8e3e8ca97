import { z } from 'zod';
import { invalid } from '#errors';
import { findRoostError, type Guard } from '#net';
import { type App, type AppTool, createApp, toolsOn } from '../app.ts';
import { OneLine, PageSize, PageToken } from '../inputs.ts';
import { jsonResult } from '../results.ts';
import {
  CalendarId,
  type Calendars,
  EventRef,
  getEvent,
  showEvent,
  Time,
  TimeZone,
  zoneOf,
} from './calendar-context.ts';
import { calendarWriteTools } from './calendar-write-tools.ts';
import { grantedTools } from './oauth.ts';
import { type GoogleAccount, googleSession } from './transport.ts';

const tool = toolsOn<Calendars>();
const Period = z.strictObject({
  from: Time.optional(),
  to: Time.optional().describe('A day is included. The default is a week after from, whose default is now'),
  time_zone: TimeZone,
});

export const calendarTools = [
  tool({
    name: 'list_calendars',
    description: "List the account's calendars, with their time zones.",
    effect: 'read',
    input: z.strictObject({ page_token: PageToken }),
    async run({ page_token }, { api }) {
      const { data } = await api.calendarList.list({ pageToken: page_token });
      const calendars = (data.items ?? []).map(({ id, primary, summary, timeZone, accessRole }) => ({
        id: primary ? 'primary' : id,
        name: summary,
        time_zone: timeZone,
        access: accessRole,
      }));
      return jsonResult({ calendars, next_page_token: data.nextPageToken });
    },
  }),
  tool({
    name: 'list_events',
    description:
      'List or search the events of a period in order, with each occurrence of a series on its own.',
    effect: 'read',
    input: Period.extend({
      calendar_id: CalendarId,
      query: OneLine.optional(),
      limit: PageSize,
      page_token: PageToken,
    }),
    async run({ calendar_id, from, to, time_zone, query, limit, page_token }, calendars) {
      const zone = time_zone ?? (await zoneOf(calendars, calendar_id));
      const { timeMin, timeMax } = calendars.times.period(from, to, zone);
      const { data } = await calendars.api.events.list({
        calendarId: calendar_id,
        timeMin,
        timeMax,
        timeZone: zone,
        q: query,
        singleEvents: true,
        orderBy: 'startTime',
        maxResults: limit,
        pageToken: page_token,
      });
      const events = (data.items ?? []).map((event) => showEvent(calendars, event, zone, 'brief'));
      // Every page must be asked with the same period, and "now" moves.
      const next = data.nextPageToken
        ? { from: timeMin, to: timeMax, page_token: data.nextPageToken }
        : undefined;
      return jsonResult({ time_zone: zone, events, next_page: next });
    },
  }),
  tool({
    name: 'get_event',
    description: "Read an event's description, guests and recurrence.",
    effect: 'read',
    input: EventRef,
    async run(ref, calendars) {
      const [event, zone] = await Promise.all([getEvent(calendars, ref), zoneOf(calendars, ref.calendar_id)]);
      return jsonResult(showEvent(calendars, event, zone, 'full'));
    },
  }),
  tool({
    name: 'free_busy',
    description: 'See when calendars or people are busy.',
    effect: 'read',
    input: Period.extend({
      calendars: z
        .array(OneLine)
        .min(1)
        .max(50)
        .default(['primary'])
        .describe("Calendar ids, or people's addresses"),
    }),
    async run({ from, to, time_zone, calendars: ids }, calendars) {
      const { api, times } = calendars;
      const zone = time_zone ?? (await zoneOf(calendars, 'primary').catch(askForZone));
      const requestBody = { ...times.period(from, to, zone), items: ids.map((id) => ({ id })) };
      const { data } = await api.freebusy.query({ requestBody });
      const answers = Object.entries(data.calendars ?? {}).map(([id, { busy = [], errors }]) =>
        // A calendar that cannot be seen comes with an empty list, which must not read as free.
        errors?.length
          ? { id, unknown: errors[0]?.reason }
          : {
              id,
              busy: busy.map(({ start, end }) =>
                [start, end].map((time) => time && times.showTime(time, zone)),
              ),
            },
      );
      return jsonResult({ time_zone: zone, calendars: answers });
    },
  }),
  ...calendarWriteTools,
];

/** The scope for free and busy times alone does not show the calendar's zone. */
function askForZone(error: unknown): never {
  if (findRoostError(error)?.code !== 'scope_missing') throw error;
  throw invalid('time_zone_needed', "This sign-in cannot read the calendar's time zone.", 'Give time_zone.');
}

function scopesFor({ name, effect }: AppTool<Calendars>): string[] {
  if (effect !== 'read') return ['calendar', 'calendar.events'];
  const whole = ['calendar', 'calendar.readonly'];
  if (name === 'list_calendars') return [...whole, 'calendar.calendarlist', 'calendar.calendarlist.readonly'];
  if (name === 'free_busy') return [...whole, 'calendar.freebusy', 'calendar.events.freebusy'];
  return [...whole, 'calendar.events', 'calendar.events.readonly'];
}

export function calendarApp(account: GoogleAccount, guard: Guard): App {
  const session = googleSession(account, guard, async (options) => {
    const [{ calendar }, times] = await Promise.all([
      import('@googleapis/calendar'),
      import('./calendar-times.ts'),
    ]);
    return { api: calendar({ version: 'v3', ...options }), times };
  });
  return createApp('google-calendar', grantedTools(calendarTools, account, scopesFor), session);
}
