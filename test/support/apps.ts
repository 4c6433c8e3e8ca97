import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dataOf } from '#api-client';
import type { Installation } from '#contracts/catalog';
import type { Person } from './accounts.ts';
import { openConnection, signIn } from './connections.ts';
import { type GoogleEmulator, startGoogleEmulator } from './google-emulator.ts';
import { type MailServerFixture, startMailServer } from './mail-server.ts';
import type { World } from './world.ts';

interface Options {
  name?: string;
  botIds?: string[];
  trusted?: boolean;
}

/** The Google emulator and a mail server. Give `env` to `startWorld`, after adding to `privateHosts` if need be. */
export async function startApps() {
  const [google, mail, folder] = await Promise.all([
    startGoogleEmulator(),
    startMailServer(),
    mkdtemp(join(tmpdir(), 'roost-apps-')),
  ]);
  await writeFile(join(folder, 'ca.pem'), mail.ca);
  return {
    google,
    mail,
    env: {
      ROOST_GOOGLE_URL: google.url,
      ROOST_CA_FILE: join(folder, 'ca.pem'),
      ROOST_PRIVATE_HOSTS: [google.host, ...mail.privateHosts].join(),
    },
    close: () => Promise.all([google.close(), mail.close(), rm(folder, { recursive: true })]),
  };
}

/** Installs a catalog entry, and waits for its first test, which may have failed: see `status`. */
export async function install(owner: Person, body: Installation) {
  const params = { path: { workspaceId: owner.workspaceId } };
  const { id } = await dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/catalog/install', { params, body }),
  );
  const connection = openConnection(owner, id);
  return { ...(await connection.checked()), ...connection };
}

export async function addGoogleClient(world: World, { client }: GoogleEmulator) {
  const body = { vendor: 'google', clientId: client.id, clientSecret: client.secret };
  await (await world.operator()).api.PUT('/api/admin/catalog/client', { body });
}

/** The tools are `mcp__Gmail__search_mail` and so on, unless `name` is given. */
export async function connectGoogle(
  world: World,
  google: GoogleEmulator,
  owner: Person,
  {
    app = 'gmail',
    account = 'owner@example.com',
    ...rest
  }: Options & { app?: string; account?: string } = {},
) {
  await addGoogleClient(world, google);
  const connection = await install(owner, { entryId: app, ...rest });
  return {
    ...connection,
    ...(await signIn(world, owner, connection, (link) => google.approve(link, account))),
  };
}

/** The tools are `mcp__Mail__search_mail` and so on, unless `name` is given. */
export function connectMail(
  mail: MailServerFixture,
  owner: Person,
  { address = 'owner@example.com', ...rest }: Options & { address?: string } = {},
) {
  return install(owner, {
    entryId: 'mail',
    mail: { ...mail.settings(address), password: mail.password },
    ...rest,
  });
}
