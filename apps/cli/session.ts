import { mkdir, readFile, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { type Api, createApi, dataOf } from '#api-client';
import type { Workspace } from '#contracts/accounts';
import { Id } from '#contracts/common';
import { invalid, RoostError } from '#errors';
import { pickOne } from './lookup.ts';

const Login = z.object({
  version: z.literal(1),
  url: z.url(),
  token: z.string(),
  workspaceId: Id.optional(),
});
export type Login = z.infer<typeof Login>;

export interface Account {
  api: Api;
  url: string;
  token: string;
  workspaceId?: string;
}

export interface Session extends Account {
  workspaceId: string;
}

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])(:|\/|$)/i;
const LOG_IN = 'Run `roost login URL --email ADDRESS`, or set ROOST_URL and ROOST_TOKEN.';

/** Who the CLI is, and the workspace that it works in. */
export async function loadSession(): Promise<Session> {
  const account = await loadAccount();
  const named = process.env.ROOST_WORKSPACE?.trim() || account.workspaceId;
  if (named && Id.safeParse(named).success) return { ...account, workspaceId: named };

  const fix = "Set ROOST_WORKSPACE to a workspace's id, or run `roost workspaces use`.";
  const { workspaces } = await dataOf(account.api.GET('/api/me')).catch((error: unknown) => {
    if (!(error instanceof RoostError) || error.code !== 'scope_missing') throw error;
    throw invalid(
      'workspace_needed',
      'Without the scope account:read, this token cannot find its workspace.',
      fix,
    );
  });
  if (named) return { ...account, workspaceId: pickWorkspace(workspaces, named).id };
  const [only, ...others] = workspaces;
  if (!only)
    throw invalid('workspace_needed', 'You are in no workspace.', 'Run `roost workspaces create NAME`.');
  if (others.length > 0) throw invalid('workspace_needed', 'You are in several workspaces.', fix);
  return { ...account, workspaceId: only.id };
}

/** For commands that need no workspace. */
export async function loadAccount(): Promise<Account> {
  const url = process.env.ROOST_URL ? parseAddress(process.env.ROOST_URL).origin : undefined;
  const token = process.env.ROOST_TOKEN?.trim();
  if (token) {
    if (!url)
      throw invalid('url_needed', 'ROOST_TOKEN is set, but ROOST_URL is not.', "Set it to Roost's address.");
    return { url, token, api: createApi({ baseUrl: url, token }) };
  }
  const login = await readLogin();
  // A stored token goes only to the server that issued it.
  if (!login || (url && url !== login.url)) {
    const message = url ? `You are not logged in to ${url}.` : 'You are not logged in.';
    throw new RoostError({ kind: 'unauthenticated', code: 'not_logged_in', message, fix: LOG_IN });
  }
  return { ...login, api: createApi({ baseUrl: login.url, token: login.token }) };
}

/** The `params` of a route under `/api/workspaces/{workspaceId}`. */
export function inWorkspace<Path extends object = object>(
  { workspaceId }: Session,
  path?: Path,
): { path: Path & { workspaceId: string } } {
  return { path: { ...(path as Path), workspaceId } };
}

export function pickWorkspace(workspaces: Workspace[], typed: string): Workspace {
  return pickOne(workspaces, typed, {
    noun: 'workspace',
    command: 'roost workspaces list',
    nameOf: ({ name }) => name,
  });
}

/** An address as people type it: with no scheme it is HTTPS, except on this machine. */
export function parseAddress(typed: string): URL {
  const text = typed.trim();
  const url = URL.parse(text.includes('://') ? text : `${LOOPBACK.test(text) ? 'http' : 'https'}://${text}`);
  if (url && /^https?:$/.test(url.protocol) && !url.username) return url;
  throw invalid(
    'invalid_url',
    `"${typed}" is not a web address.`,
    'Use one such as https://roost.example.com.',
  );
}

export function isUnencrypted(url: URL): boolean {
  return url.protocol === 'http:' && !LOOPBACK.test(url.host);
}

export async function readLogin(): Promise<Login | undefined> {
  try {
    return Login.parse(JSON.parse(await readFile(loginFile(), 'utf8')));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw invalid('login_unreadable', `${loginFile()} is unreadable, damaged or from a newer Roost.`, LOG_IN);
  }
}

export async function saveLogin({ url, token, workspaceId }: Omit<Login, 'version'>): Promise<void> {
  await mkdir(dirname(loginFile()), { recursive: true, mode: 0o700 });
  const login: Login = { version: 1, url, token, workspaceId };
  await writeFileAtomic(loginFile(), JSON.stringify(login, null, 2), { mode: 0o600 });
}

export function forgetLogin(): Promise<void> {
  return rm(loginFile(), { force: true });
}

function loginFile(): string {
  const { ROOST_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  return join(ROOST_CONFIG_DIR || join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'roost'), 'login.json');
}
