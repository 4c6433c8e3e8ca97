import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { createEmulator } from 'emulate';
import MailComposer, { type MailComposerOptions } from 'nodemailer/lib/mail-composer';
import { createStandIns, type GoogleCall, googleError } from './google-stand-ins.ts';

export interface Fault {
  /** Matched against "METHOD /path". */
  on: RegExp;
  /** `drop` closes the connection without an answer. */
  status: number | 'drop';
  reason?: string;
  message?: string;
  headers?: Record<string, string>;
  times?: number;
  /** The request takes effect, and only the answer fails. */
  afterRunning?: boolean;
}

/** The first match decides which scopes, by their last part, allow a call. */
const SCOPES: [RegExp, RegExp][] = [
  [/^GET \/gmail/, /^gmail\.(modify|readonly)$/],
  [/^POST \/gmail.*\/messages\/send$/, /^gmail\.(modify|compose|send)$/],
  [/^POST \/gmail.*\/drafts$/, /^gmail\.(modify|compose)$/],
  [/ \/gmail/, /^gmail\.modify$/],
  [/calendarList$/, /^calendar(\.calendarlist)?(\.readonly)?$/],
  [/freeBusy$/, /^calendar(\.readonly|(\.events)?\.freebusy)?$/],
  [/^GET \/calendar/, /^calendar(\.events)?(\.readonly)?$/],
  [/ \/calendar/, /^calendar(\.events)?$/],
  [/^GET \/drive/, /^drive(\.readonly|\.file)?$/],
  [/\/drive\//, /^drive(\.file)?$/],
];

/**
 * Google on one loopback address: give `url` to the apps as `rootUrl`, and allow `host` as a private host.
 * In front of `emulate` it checks tokens and scopes, revokes whole grants, and adds Cancel to the consent page.
 */
export async function startGoogleEmulator({
  accounts = ['owner@example.com', 'work@example.com'],
  timeZone = 'Europe/Berlin',
} = {}) {
  const front = createServer().listen(0, '127.0.0.1');
  await once(front, 'listening');
  const host = `127.0.0.1:${(front.address() as AddressInfo).port}`;
  const url = `http://${host}`;
  const tokens = Object.fromEntries(accounts.map((login) => [login, { login }]));
  const seed = { tokens, google: { users: accounts.map((email) => ({ email, name: email.split('@')[0] })) } };
  const emulator = await createEmulator({ service: 'google', hostname: '127.0.0.1', port: 0, seed });
  const behind = `http://127.0.0.1:${new URL(emulator.url).port}`;
  const standIns = createStandIns(timeZone);

  const client = { id: 'roost-test.apps.example.com', secret: `secret-${randomUUID()}` };
  const grants = new Map<string, { account: string; scopes: string[]; kind: 'access' | 'refresh' }>();
  const requests: { line: string; account?: string; query: Record<string, string>; body: string }[] = [];
  const faults: Fault[] = [];
  let untick: string[] = [];
  const granted = (query: URLSearchParams) =>
    (query.get('scope') ?? '')
      .split(' ')
      .filter((scope) => !untick.includes(scope))
      .join(' ');

  function askAs(
    account: string,
    path: string,
    { method = 'GET', json }: { method?: string; json?: unknown } = {},
  ) {
    const headers = { authorization: `Bearer ${account}`, 'content-type': 'application/json' };
    return fetch(behind + path, { method, headers, body: JSON.stringify(json) });
  }

  function pass(
    { method, url, headers, body }: Omit<GoogleCall, 'ask' | 'account'>,
    account = '',
    path = url.pathname + url.search,
  ) {
    const sent = {
      authorization: `Bearer ${account}`,
      'content-type': headers.get('content-type') ?? 'text/plain',
    };
    return fetch(behind + path, {
      method,
      headers: sent,
      body: body.length > 0 ? body : undefined,
      redirect: 'manual',
    });
  }

  async function consentPage(call: GoogleCall) {
    const query = call.url.searchParams;
    const cancel = new URL(query.get('redirect_uri')!);
    cancel.searchParams.set('error', 'access_denied');
    cancel.searchParams.set('state', query.get('state') ?? '');
    query.set('scope', granted(query));
    const page = (await (await pass(call)).text()).replace(
      '</body>',
      `<a href="${cancel.href}">Cancel</a></body>`,
    );
    return new Response(page, { headers: { 'content-type': 'text/html; charset=utf-8' } });
  }

  async function exchange(call: GoogleCall, form: URLSearchParams) {
    const basic = `Basic ${btoa(`${client.id}:${client.secret}`)}`;
    const inForm = form.get('client_id') === client.id && form.get('client_secret') === client.secret;
    if (!inForm && call.headers.get('authorization') !== basic)
      return Response.json({ error: 'invalid_client' }, { status: 401 });
    if (form.has('refresh_token') && !grants.has(form.get('refresh_token')!))
      return Response.json({ error: 'invalid_grant' }, { status: 400 });
    const response = await pass(call, '', '/oauth2/token');
    if (!response.ok) return response;
    const issued: any = await response.json();
    const { email: account }: any = await (await askAs(issued.access_token, '/oauth2/v2/userinfo')).json();
    const scopes = issued.scope.split(' ');
    grants.set(issued.access_token, { account, scopes, kind: 'access' });
    if (issued.refresh_token) grants.set(issued.refresh_token, { account, scopes, kind: 'refresh' });
    return Response.json(issued);
  }

  function revoke(account: string, kind?: 'access') {
    for (const [token, grant] of grants)
      if (grant.account === account && (!kind || grant.kind === kind)) grants.delete(token);
  }

  async function answer(call: GoogleCall, line: string, scopes?: string[]): Promise<Response> {
    const form = new URLSearchParams(String(call.body) || call.url.search);
    if (line === 'GET /o/oauth2/v2/auth') return consentPage(call);
    if (line === 'POST /token') return exchange(call, form);
    if (line === 'POST /revoke') {
      const grant = grants.get(form.get('token') ?? '');
      if (grant) revoke(grant.account);
      return grant ? Response.json({}) : Response.json({ error: 'invalid_token' }, { status: 400 });
    }
    if (!/^\w+ \/(gmail|calendar|drive|upload|oauth2)\//.test(line)) return pass(call);
    if (!scopes) return googleError(401, 'authError');
    const [, needed] = SCOPES.find(([route]) => route.test(line)) ?? [];
    if (needed && !scopes.some((scope) => needed.test(scope.split('/').at(-1)!)))
      return googleError(403, 'insufficientPermissions');
    return standIns(call);
  }

  front.on('request', (req, res) => {
    void (async () => {
      const headers = new Headers(req.headers as Record<string, string>);
      const found = grants.get(headers.get('authorization')?.replace('Bearer ', '') ?? '');
      const grant = found?.kind === 'access' ? found : undefined;
      const account = grant?.account ?? '';
      const request = { method: req.method!, url: new URL(req.url!, url), headers, body: await buffer(req) };
      const call: GoogleCall = {
        ...request,
        account,
        ask: (path, init) => (path ? askAs(account, path, init) : pass(request, account)),
      };
      const line = `${call.method} ${call.url.pathname}`;
      requests.push({
        line,
        account,
        query: Object.fromEntries(call.url.searchParams),
        body: String(call.body),
      });

      const fault = faults.find(({ on, times }) => times! > 0 && on.test(line));
      if (fault) fault.times!--;
      if (fault?.afterRunning) await answer(call, line, grant?.scopes);
      if (fault?.status === 'drop') return void res.destroy();
      const response = fault
        ? googleError(fault.status, fault.reason ?? 'backendError', fault.headers, fault.message)
        : await answer(call, line, grant?.scopes);
      const kept = [...response.headers].filter(([name]) =>
        ['content-type', 'location', 'retry-after'].includes(name),
      );
      res.writeHead(response.status, Object.fromEntries(kept)).end(await response.bytes());
    })().catch((error) => res.writeHead(500).end(String(error)));
  });

  return {
    url,
    host,
    client,
    /** Every request so far, oldest first. */
    requests,
    /** An access token without going through consent. */
    token(account: string, scopes: string[]) {
      const token = `token-${randomUUID()}`;
      grants.set(token, { account, scopes, kind: 'access' });
      return token;
    },
    /** Consents as that account without a browser, and gives the address that Google returns to. */
    async approve(link: string, email: string) {
      const body = new URL(link).searchParams;
      body.set('scope', granted(body));
      body.set('email', email);
      const answer = await fetch(`${url}/o/oauth2/v2/auth/callback`, {
        method: 'POST',
        body,
        redirect: 'manual',
      });
      return answer.headers.get('location')!;
    },
    /** From now on the person at the consent page withholds these scopes. */
    withhold: (scopes: string[]) => void (untick = scopes),
    expireAccessTokens: (account: string) => revoke(account, 'access'),
    revoke: (account: string) => revoke(account),
    isSignedIn: (account: string) => [...grants.values()].some((grant) => grant.account === account),
    fail: (fault: Fault) => void faults.push({ times: 1, ...fault }),
    /** Reads or writes as the account itself, unseen by `requests` and the faults. */
    async api(account: string, path: string, json?: unknown): Promise<any> {
      const [method, body] = json ? ['POST', Buffer.from(JSON.stringify(json))] : ['GET', Buffer.alloc(0)];
      const ask: GoogleCall['ask'] = (other, init) =>
        askAs(account, other ?? path, other ? init : { method, json });
      return (
        await standIns({ method, url: new URL(path, url), headers: new Headers(), body, account, ask })
      ).json();
    },
    /** Puts a mail in the account's inbox, and gives its id. */
    async deliver(
      account: string,
      mail: MailComposerOptions,
      labelIds = ['INBOX', 'UNREAD'],
    ): Promise<string> {
      const raw = await new MailComposer({ from: 'colleague@example.com', to: account, ...mail })
        .compile()
        .build();
      const json = { raw: raw.toString('base64url'), labelIds };
      const { id }: any = await (
        await askAs(account, '/gmail/v1/users/me/messages/import', { method: 'POST', json })
      ).json();
      return id;
    },
    async close() {
      front.close();
      front.closeAllConnections();
      await emulator.close();
    },
  };
}

export type GoogleEmulator = Awaited<ReturnType<typeof startGoogleEmulator>>;
