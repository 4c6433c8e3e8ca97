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
  patchEvent,
  showEvent,
  Time,
  TimeZone,
  zoneOf,
} from './calendar-context.ts';
import { type Cut, endBefore, findCut, replaceFrom, startOf } from './calendar-series.ts';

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

const AndFollowing = z
  .boolean()
  .default(false)
  .describe("With an occurrence's id: it and all later ones. Their own changes and cancellations are reset");

/** The event that a change begins with: the one that is named or, for "this and following", its series. */
async function targetOf(
  calendars: Calendars,
  args: z.output<typeof EventRef> & { and_following: boolean },
): Promise<Cut> {
  if (args.and_following) return findCut(calendars, args);
  return { calendarId: args.calendar_id, event: await getEvent(calendars, args) };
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
      "Change the given fields and tell the guests. A new start alone keeps the length. A series' start is that of its first occurrence.",
    effect: 'destructive',
    input: Details.partial().extend({
      ...EventRef.shape,
      and_following: AndFollowing,
      add_guests: Addresses.default([]),
      remove_guests: Addresses.default([]),
    }),
    recipients: {
      who: "The event's present guests and organiser, the addresses in `add_guests`, and `calendar_id` unless it is `primary`.",
      list: async (args, calendars) => [
        ...othersOn((await targetOf(calendars, args)).event),
        ...args.add_guests,
        ...sharedWith(args.calendar_id),
      ],
    },
    async run(args, calendars) {
      const { title, description, location, recurrence, start, end, time_zone } = args;
      const target = await targetOf(calendars, args);
      const { event: before, at } = target;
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
      if (start ?? end ?? time_zone ?? recurrence ?? at) {
        const from = start ?? at ?? startOf(before.start);
        Object.assign(
          change,
          calendars.times.eventTimes(from, end, zone, time_zone ?? before.start?.timeZone ?? zone, before),
        );
      }
      const after = await (at
        ? replaceFrom(calendars, target, at, change)
        : patchEvent(calendars, args.calendar_id, before, change));
      return jsonResult(showEvent(calendars, after, zone, 'full'));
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
      await patchEvent(calendars, args.calendar_id, before, {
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
    input: EventRef.extend({ and_following: AndFollowing }),
    async run(args, calendars) {
      const cut = args.and_following ? await findCut(calendars, args) : undefined;
      const eventId = cut?.event.id ?? args.event_id;
      if (cut?.at) await endBefore(calendars, cut, cut.at);
      else await calendars.api.events.delete({ calendarId: args.calendar_id, eventId, sendUpdates: 'all' });
      return jsonResult({ deleted: eventId, from: cut?.at });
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
