import type { calendar_v3 } from '@googleapis/calendar';
import { z } from 'zod';
import { OneLine } from '../inputs.ts';
import { excerpt } from '../results.ts';
import type * as Times from './calendar-times.ts';

export type CalendarEvent = calendar_v3.Schema$Event;

export interface Calendars {
  api: calendar_v3.Calendar;
  /** Loaded with the client, because it brings the Temporal polyfill. */
  times: typeof Times;
}

export const CalendarId = OneLine.min(1).default('primary');
export const Time = z
  .string()
  .trim()
  .max(40)
  .regex(/^[^[]*$/, 'give the zone in time_zone')
  .describe('2027-03-01T09:30, with or without an offset, or a whole day as 2027-03-01');
export const TimeZone = z
  .string()
  .max(64)
  .regex(/^[A-Za-z][\w/+-]*$/, 'must be a name such as Europe/Berlin')
  .optional()
  .describe("Such as Europe/Berlin. The default is the calendar's own");
export const EventRef = z.strictObject({
  calendar_id: CalendarId,
  event_id: OneLine.min(1).describe(
    "An occurrence's id for that occurrence alone; its series_id for the whole series",
  ),
});

/** From the list of events, which every scope for events may read, unlike the calendar's own record. */
export async function zoneOf({ api }: Calendars, calendarId: string): Promise<string> {
  const { data } = await api.events.list({ calendarId, maxResults: 1, fields: 'timeZone' });
  return data.timeZone ?? 'UTC';
}

export async function getEvent({ api }: Calendars, ref: z.output<typeof EventRef>): Promise<CalendarEvent> {
  return (await api.events.get({ calendarId: ref.calendar_id, eventId: ref.event_id })).data;
}

/** Fails, rather than overwrite what someone changed since `before` was read. */
export async function patchEvent(
  { api }: Calendars,
  calendarId: string,
  before: CalendarEvent,
  requestBody: CalendarEvent,
): Promise<CalendarEvent> {
  const { data } = await api.events.patch(
    { calendarId, eventId: before.id ?? '', sendUpdates: 'all', requestBody },
    { headers: { 'if-match': before.etag ?? '*' } },
  );
  return data;
}

export function showEvent(
  { times }: Calendars,
  event: CalendarEvent,
  zone: string,
  detail: 'brief' | 'full',
): object {
  const guests = event.attendees ?? [];
  const brief = {
    id: event.id,
    series_id: event.recurringEventId,
    title: event.summary,
    ...times.showTimes(event, zone),
    status: event.status === 'confirmed' ? undefined : event.status,
    location: event.location,
    my_response: guests.find(({ self }) => self)?.responseStatus,
    meeting_link: event.hangoutLink,
  };
  if (detail === 'brief') return { ...brief, guests: guests.length || undefined };
  return {
    ...brief,
    time_zone: event.start?.timeZone,
    recurrence: event.recurrence,
    organizer: event.organizer?.email,
    guests:
      guests.length > 0
        ? guests.map(({ email, responseStatus }) => ({ email, response: responseStatus }))
        : undefined,
    description: excerpt(event.description ?? '', 0, { advice: () => 'The link has the rest.' }),
    link: event.htmlLink,
  };
}
