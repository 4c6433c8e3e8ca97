// What Google documents and `emulate` 0.12.2 lacks. A series is stored, but not expanded into occurrences.
import { randomUUID } from 'node:crypto';

export interface GoogleCall {
  method: string;
  url: URL;
  headers: Headers;
  body: Buffer;
  /** Whose token it carries. */
  account: string;
  /** Asks the emulator behind, as the same account. Without a path it passes this call on. */
  ask(path?: string, init?: { method: string; json?: unknown }): Promise<Response>;
}

export function googleError(code: number, reason: string, headers = {}, message = reason) {
  return Response.json({ error: { code, message, errors: [{ reason }] } }, { status: code, headers });
}

const json = async (response: Promise<Response>): Promise<any> => (await response).json();

function mergePatch(target: any, patch: any) {
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else
      merged[key] =
        typeof value === 'object' && !Array.isArray(value) ? mergePatch(merged[key], value) : value;
  }
  return merged;
}

export function createStandIns(timeZone: string) {
  // The emulator cannot change an event and drops most fields, so whole events are kept here.
  const events = new Map<string, { storedAs: string; event: any }>();

  async function store(call: GoogleCall, collection: string, event: any) {
    if (event.recurrence && event.start.dateTime && !event.start.timeZone)
      return googleError(400, 'required');
    const response = await call.ask(collection, { method: 'POST', json: event });
    if (!response.ok) return response;
    const stored: any = await response.json();
    const person = (who: any) => ({ ...who, self: who.email === call.account || undefined });
    const whole = {
      id: stored.id,
      status: 'confirmed',
      htmlLink: stored.htmlLink,
      ...event,
      etag: `"${randomUUID()}"`,
      organizer: person(event.organizer ?? { email: call.account }),
      attendees: event.attendees?.map((guest: any) => ({ responseStatus: 'needsAction', ...person(guest) })),
    };
    events.set(`${call.account} ${whole.id}`, { storedAs: stored.id, event: whole });
    return Response.json(whole);
  }

  async function calendar(call: GoogleCall, collection: string, id?: string) {
    const body = call.body.length > 0 ? JSON.parse(String(call.body)) : {};
    if (!id && call.method === 'POST') return store(call, collection, mergePatch({}, body));
    if (!id) {
      const response = await call.ask();
      if (!response.ok) return response;
      const page: any = await response.json();
      const whole = new Map([...events.values()].map(({ storedAs, event }) => [storedAs, event]));
      return Response.json({
        ...page,
        timeZone,
        items: page.items.map((item: any) => whole.get(item.id) ?? item),
      });
    }
    const { storedAs, event } = events.get(`${call.account} ${id}`) ?? {};
    if (!event) return googleError(404, 'notFound');
    if (call.method === 'GET') return Response.json(event);
    if (![null, '*', event.etag].includes(call.headers.get('if-match')))
      return googleError(412, 'conditionNotMet');
    const { attendeesOmitted, ...patch } = body;
    if (attendeesOmitted)
      patch.attendees = event.attendees.map((guest: any) => (guest.self ? patch.attendees[0] : guest));
    const changed = call.method === 'PATCH' && (await store(call, collection, mergePatch(event, patch)));
    if (changed && !changed.ok) return changed;
    if (!changed) events.delete(`${call.account} ${id}`);
    const deleted = await call.ask(`${collection}/${storedAs}`, { method: 'DELETE' });
    return changed || deleted;
  }

  /** Words are looked for in names only, after the emulator has paged. */
  async function searchFiles(call: GoogleCall) {
    const [, quoted = ''] =
      /fullText contains '((?:[^'\\]|\\.)*)'/.exec(call.url.searchParams.get('q') ?? '') ?? [];
    const words = quoted.replace(/\\(.)/g, '$1').toLowerCase();
    const page = await json(call.ask());
    return Response.json({
      ...page,
      files: page.files.filter(({ name }: any) => name.toLowerCase().includes(words)),
    });
  }

  return async (call: GoogleCall): Promise<Response> => {
    const path = call.url.pathname;
    const [, collection, eventId] =
      /^(\/calendar\/v3\/calendars\/[^/]+\/events)(?:\/([^/]+))?$/.exec(path) ?? [];
    const [, seriesId] = /\/events\/([^/]+)\/instances$/.exec(path) ?? [];
    if (seriesId) {
      const items = [...events.values()].map(({ event }) => event);
      return Response.json({ items: items.filter(({ recurringEventId }) => recurringEventId === seriesId) });
    }
    if (collection) return calendar(call, collection, eventId);
    if (path === '/gmail/v1/users/me/profile') {
      const { historyId } = await json(call.ask('/gmail/v1/users/me/history?startHistoryId=1'));
      return Response.json({ emailAddress: call.account, historyId });
    }
    if (path === '/drive/v3/files' && call.method === 'GET') return searchFiles(call);
    if (/^\/drive\/v3\/files\/[^/]+\/export$/.test(path))
      return call.ask(path.replace('/export', '?alt=media'));
    return call.ask();
  };
}
