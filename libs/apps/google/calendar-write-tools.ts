import { z } from 'zod';
import { invalid } from '#errors';
import { toolsOn } from '../app.ts';
import { Addresses, OneLine } from '../inputs.ts';
import { jsonResult } from '../results.ts';
import {
  type CalendarEvent,
  CalendarId,
  type Calendars,
  EventRef,
  getEvent,
  showEvent,
  Time,
  TimeZone,
  zoneOf,
} from './calendar-context.ts';

const tool = toolsOn<Calendars>();

const Details = z.strictObject({
  title: OneLine.min(1),
  start: Time,
  end: Time.optional().describe('For an all-day event, its last day'),
  time_zone: TimeZone,
  description: z.string().max(8000).optional(),
  location: OneLine.optional(),
  recurrence: z
    .array(
      OneLine.regex(/^(RRULE|EXRULE|RDATE|EXDATE)[:;]/, 'must start with RRULE:, EXRULE:, RDATE or EXDATE'),
    )
    .max(50)
    .optional()
    .describe(
      'RFC 5545 lines, such as RRULE:FREQ=WEEKLY;BYDAY=MO. It repeats at the same clock time in time_zone',
    ),
});

/** Another calendar may be a stranger's, so writing to it counts as writing to them. */
const sharedWith = (calendarId: string): string[] => (calendarId === 'primary' ? [] : [calendarId]);

function othersOn({
  attendees,
  organizer,
  attendeesOmitted,
  guestsCanSeeOtherGuests,
}: CalendarEvent): string[] {
  const others = [...(attendees ?? []), ...(organizer ? [organizer] : [])].filter(({ self }) => !self);
  const hidden = attendeesOmitted || (guestsCanSeeOtherGuests === false && !organizer?.self);
  return [
    ...others.map(({ email }) => email ?? 'a guest without an address'),
    ...(hidden ? ['hidden guests'] : []),
  ];
}

/** Fails, rather than overwrite what someone changed since `before` was read. */
async function patch(
  { api }: Calendars,
  ref: z.output<typeof EventRef>,
  before: CalendarEvent,
  requestBody: CalendarEvent,
): Promise<CalendarEvent> {
  const { data } = await api.events.patch(
    { calendarId: ref.calendar_id, eventId: ref.event_id, sendUpdates: 'all', requestBody },
    { headers: { 'if-match': before.etag ?? '*' } },
  );
  return data;
}

export const calendarWriteTools = [
  tool({
    name: 'create_event',
    description:
      'Create an event or a series, and invite its guests. Without an end it lasts an hour, or a day.',
    effect: 'write',
    input: Details.extend({ calendar_id: CalendarId, guests: Addresses.default([]) }),
    recipients: {
      who: 'The addresses in `guests`, and `calendar_id` unless it is `primary`.',
      list: ({ guests, calendar_id }) => [...guests, ...sharedWith(calendar_id)],
    },
    async run({ calendar_id, title, start, end, time_zone, guests, ...rest }, calendars) {
      const zone = time_zone ?? (await zoneOf(calendars, calendar_id));
      const attendees = guests.map((email) => ({ email }));
      const requestBody = {
        ...rest,
        summary: title,
        attendees,
        ...calendars.times.eventTimes(start, end, zone),
      };
      const { data } = await calendars.api.events.insert({
        calendarId: calendar_id,
        sendUpdates: 'all',
        requestBody,
      });
      return jsonResult(showEvent(calendars, data, zone, 'full'));
    },
  }),
  tool({
    name: 'update_event',
    description:
      "Change the given fields and tell the guests. A new start alone keeps the length. A series' start is that of its first occurrence. To change this and all later occurrences, end the series with UNTIL and create another.",
    effect: 'destructive',
    input: Details.partial().extend({
      ...EventRef.shape,
      add_guests: Addresses.default([]),
      remove_guests: Addresses.default([]),
    }),
    recipients: {
      who: "The event's present guests and organiser, the addresses in `add_guests`, and `calendar_id` unless it is `primary`.",
      list: async (args, calendars) => [
        ...othersOn(await getEvent(calendars, args)),
        ...args.add_guests,
        ...sharedWith(args.calendar_id),
      ],
    },
    async run(args, calendars) {
      const { title, description, location, recurrence, start, end, time_zone } = args;
      const before = await getEvent(calendars, args);
      if (recurrence && before.recurringEventId) {
        throw invalid(
          'not_a_series',
          'One occurrence has no recurrence of its own.',
          `Use the series' id, ${before.recurringEventId}.`,
        );
      }
      const zone = time_zone ?? (await zoneOf(calendars, args.calendar_id));
      const change: CalendarEvent = {
        summary: title,
        description,
        location,
        recurrence,
        attendees: changedGuests(before, args.add_guests, args.remove_guests),
      };
      // Google needs a zone on the times of anything that repeats.
      if (start ?? end ?? time_zone ?? recurrence) {
        const from = start ?? before.start?.dateTime ?? before.start?.date ?? '';
        Object.assign(
          change,
          calendars.times.eventTimes(from, end, zone, time_zone ?? before.start?.timeZone ?? zone, before),
        );
      }
      return jsonResult(showEvent(calendars, await patch(calendars, args, before, change), zone, 'full'));
    },
  }),
  tool({
    name: 'respond_to_event',
    description: 'Answer an invitation.',
    effect: 'write',
    input: EventRef.extend({ response: z.enum(['accepted', 'declined', 'tentative']) }),
    recipients: {
      who: "The event's organiser and other guests.",
      list: async (args, calendars) => othersOn(await getEvent(calendars, args)),
    },
    async run(args, calendars) {
      const before = await getEvent(calendars, args);
      const me = before.attendees?.find(({ self }) => self);
      if (!me)
        throw invalid(
          'not_invited',
          'This account is not a guest of that event.',
          'Check the event and the calendar.',
        );
      // With attendeesOmitted, Google changes this one answer and keeps the other guests.
      await patch(calendars, args, before, {
        attendeesOmitted: true,
        attendees: [{ ...me, responseStatus: args.response }],
      });
      return jsonResult({ id: before.id, my_response: args.response });
    },
  }),
  tool({
    name: 'delete_event',
    description: 'Delete an event, one occurrence or a whole series, and tell the guests.',
    effect: 'destructive',
    input: EventRef,
    async run({ calendar_id, event_id }, { api }) {
      await api.events.delete({ calendarId: calendar_id, eventId: event_id, sendUpdates: 'all' });
      return jsonResult({ deleted: event_id });
    },
  }),
];

/** A patch replaces the whole list, so those who stay are sent again with their answers. */
function changedGuests(
  { attendees = [] }: CalendarEvent,
  add: string[],
  remove: string[],
): CalendarEvent['attendees'] {
  if (add.length + remove.length === 0) return undefined;
  const guests = new Map(
    [...add.map((email) => ({ email })), ...attendees].map((guest) => [guest.email?.toLowerCase(), guest]),
  );
  for (const email of remove) guests.delete(email.toLowerCase());
  return [...guests.values()];
}
