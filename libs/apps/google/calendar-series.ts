import type { z } from 'zod';
import { forbidden, invalid, RoostError } from '#errors';
import { findRoostError } from '#net';
import {
  type CalendarEvent,
  type Calendars,
  type EventRef,
  getEvent,
  patchEvent,
} from './calendar-context.ts';

/** Where "this and following" divides a series. Google has no call for it: the series ends, and another begins. */
export interface Cut {
  calendarId: string;
  event: CalendarEvent;
  /** When the occurrence was first due, as a day or a time. Absent for the first one, which divides nothing. */
  at?: string;
}

const DAY_MS = 86_400_000;
const WITHIN_A_DAY = /FREQ=(HOUR|MINUTE|SECOND)LY|BY(HOUR|MINUTE|SECOND)=/;
const CARRIED = [
  'summary',
  'description',
  'location',
  'attendees',
  'attachments',
  'colorId',
  'conferenceData',
  'guestsCanInviteOthers',
  'guestsCanModify',
  'guestsCanSeeOtherGuests',
  'reminders',
  'transparency',
  'visibility',
] as const;

export const startOf = (time: CalendarEvent['start']): string => time?.dateTime ?? time?.date ?? '';
const isRule = (line: string): boolean => line.startsWith('RRULE');

export async function findCut(calendars: Calendars, ref: z.output<typeof EventRef>): Promise<Cut> {
  const { recurringEventId, originalStartTime } = await getEvent(calendars, ref);
  if (!recurringEventId)
    throw invalid(
      'not_an_occurrence',
      'That is not an occurrence of a series.',
      'Use the id of an occurrence from list_events, or leave out and_following.',
    );
  const series = await getEvent(calendars, { ...ref, event_id: recurringEventId });
  const cut = { calendarId: ref.calendar_id, event: series };
  const at = startOf(originalStartTime);
  if (Date.parse(at) <= Date.parse(startOf(series.start))) return cut;
  if (!series.organizer?.self)
    throw forbidden('not_organizer', 'Only its organiser can divide a series.', 'Change single occurrences.');
  if (series.recurrence?.some((line) => line.startsWith('RDATE')))
    throw invalid(
      'irregular_series',
      'This series has extra dates, which ending its rule would leave in place.',
      "Change the series' recurrence, and create another.",
    );
  return { ...cut, at };
}

export async function endBefore(
  calendars: Calendars,
  { calendarId, event: series }: Cut,
  at: string,
): Promise<void> {
  const allDay = Boolean(series.start?.date);
  const end = allDay ? Date.parse(at) - DAY_MS : Date.parse(firstGone(calendars, series, at)) - 1000;
  const last = new Date(end).toISOString().replace(/[-:]|\.\d+/g, '');
  const until = allDay ? last.slice(0, 8) : last;
  const recurrence = series.recurrence?.map((line) =>
    isRule(line) ? withEnd(line, `UNTIL=${until}`) : line,
  );
  await patchEvent(calendars, calendarId, series, { recurrence });
}

/** The day's start, or moving the rest of the series to an earlier hour would bring that occurrence back. */
function firstGone({ times }: Calendars, series: CalendarEvent, at: string): string {
  if (series.recurrence?.some((line) => WITHIN_A_DAY.test(line))) return at;
  const zone = series.start?.timeZone ?? 'UTC';
  return times.showTime(times.showTime(at, zone).slice(0, 10), zone);
}

/** The new series comes first, so that a failure in between leaves too much rather than too little. */
export async function replaceFrom(
  calendars: Calendars,
  cut: Cut,
  at: string,
  change: CalendarEvent,
): Promise<CalendarEvent> {
  const carried = CARRIED.map((field) => [field, change[field] ?? cut.event[field]]);
  const kept = Object.fromEntries(carried) as CalendarEvent;
  const { data } = await calendars.api.events.insert({
    calendarId: cut.calendarId,
    sendUpdates: 'all',
    conferenceDataVersion: 1,
    supportsAttachments: true,
    requestBody: {
      ...kept,
      // Nobody has accepted the new series yet.
      attendees: kept.attendees?.map(({ email, optional, resource }) => ({ email, optional, resource })),
      start: change.start,
      end: change.end,
      recurrence: change.recurrence ?? (await restOfRule(calendars, cut, at, startOf(change.start))),
    },
  });
  await endBefore(calendars, cut, at).catch((error: unknown) => {
    const failure = findRoostError(error);
    throw new RoostError({
      kind: 'unavailable',
      code: 'outcome_unknown',
      message: `The new series ${data.id} was made, but the old one may not have ended. ${failure?.message ?? ''}`,
      fix: 'Do not repeat this call. If the old occurrence is still there, use delete_event on it with and_following.',
    });
  });
  return data;
}

function withEnd(rule: string, end: string): string {
  const parts = rule.slice('RRULE:'.length).split(';');
  return `RRULE:${[...parts.filter((part) => part && !/^(COUNT|UNTIL)=/.test(part)), end].join(';')}`;
}

async function restOfRule(calendars: Calendars, cut: Cut, at: string, start: string): Promise<string[]> {
  const lines = cut.event.recurrence ?? [];
  const rule = lines.find(isRule) ?? '';
  const count = Number(/COUNT=(\d+)/.exec(rule)?.[1]);
  const zone = cut.event.start?.timeZone ?? 'UTC';
  const dayOf = (time: string): string => calendars.times.showTime(time, zone).slice(0, 10);
  // A rule that names its days would ignore the new one, and excluded days count although Google does not list them.
  if ((/[:;]BY/.test(rule) && dayOf(start) !== dayOf(at)) || (count && lines.length > 1))
    throw invalid(
      'recurrence_needed',
      `The rule ${lines.join(' ')} cannot be carried over to this change. Nothing was changed.`,
      'Give recurrence for the rest of the series.',
    );
  return count ? [withEnd(rule, `COUNT=${count - (await countBefore(calendars, cut, at))}`)] : lines;
}

async function countBefore(
  { api }: Calendars,
  { calendarId, event: series }: Cut,
  at: string,
): Promise<number> {
  let count = 0;
  let pageToken: string | undefined;
  do {
    const { data } = await api.events.instances({
      calendarId,
      eventId: series.id ?? '',
      showDeleted: true,
      maxResults: 2500,
      fields: 'nextPageToken,items(originalStartTime)',
      pageToken,
    });
    const times = (data.items ?? []).map(({ originalStartTime }) => Date.parse(startOf(originalStartTime)));
    count += times.filter((time) => time < Date.parse(at)).length;
    pageToken = data.nextPageToken ?? undefined;
  } while (pageToken);
  return count;
}
