// Hermes's three files per server, and a fourth of Roost's own that binds them to the server's address.
import { chmod, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { serverFromMetadata } from '../oauth/discovery.ts';
import { type Grant, splitScopes, type TokenStore } from '../oauth/grant.ts';
import { positiveField, textField } from '../oauth/oauth-http.ts';
import { readText, withFileLock, writeText } from './text-file.ts';
import { isMapping, type Mapping } from './yaml-text.ts';

const SUFFIXES = { tokens: '.json', client: '.client.json', metadata: '.meta.json', binding: '.roost.json' };
type Part = keyof typeof SUFFIXES;

export class FileTokenStore implements TokenStore {
  readonly #folder: string;
  readonly #stem: string;
  readonly #serverUrl: string | undefined;

  /** Tokens that Hermes obtained name no address. They are bound to `serverUrl` when Roost first reads them. */
  constructor(folder: string, name: string, serverUrl?: string) {
    this.#folder = folder;
    this.#stem =
      name
        .replace(/[^\p{L}\p{N}_-]/gu, '_')
        .replace(/^_+|_+$/g, '')
        .slice(0, 128) || 'default';
    this.#serverUrl = serverUrl;
  }

  async read(): Promise<Grant | undefined> {
    const tokens = await this.#load('tokens');
    const accessToken = textField(tokens, 'access_token');
    if (!accessToken) return undefined;
    const [client, metadata] = await Promise.all([this.#load('client'), this.#load('metadata')]);
    const id = textField(client, 'client_id') ?? '';
    const binding = isMapping(tokens.roost) ? tokens.roost : await this.#bindingFor(id);
    const server = serverFromMetadata(metadata);
    const expiresAt =
      typeof tokens.expires_at === 'number' ? Math.round(tokens.expires_at * 1000) : undefined;
    const secretExpiry = positiveField(client, 'client_secret_expires_at');
    return {
      version: 1,
      serverUrl: textField(binding, 'server_url') ?? '',
      resource: textField(binding, 'resource'),
      server,
      client: {
        id,
        secret: textField(client, 'client_secret'),
        authMethod: textField(client, 'token_endpoint_auth_method'),
        redirectUri: Array.isArray(client.redirect_uris) ? client.redirect_uris.map(String)[0] : undefined,
        secretExpiresAt: secretExpiry && secretExpiry * 1000,
        scopes: textField(client, 'scope')?.split(' '),
      },
      accessToken,
      refreshToken: id && server.tokenEndpoint ? textField(tokens, 'refresh_token') : undefined,
      obtainedAt: expiresAt ? expiresAt - (positiveField(tokens, 'expires_in') ?? 0) * 1000 : 0,
      expiresAt,
      scopes: splitScopes(textField(tokens, 'scope')),
      wantedScopes: Array.isArray(binding.wanted_scopes) ? binding.wanted_scopes.map(String) : undefined,
      clientRejected: binding.client_rejected === true,
    };
  }

  /** Call it under the lock. */
  async save(grant: Grant): Promise<void> {
    const { client, server, expiresAt } = grant;
    const binding = {
      version: 1,
      server_url: grant.serverUrl,
      client_id: client.id,
      resource: grant.resource,
      wanted_scopes: grant.wantedScopes,
      client_rejected: grant.clientRejected,
    };
    await chmod(this.#folder, 0o700);
    // First, because a rotated refresh token cannot be had again.
    await this.#store('tokens', {
      access_token: grant.accessToken,
      token_type: 'Bearer',
      refresh_token: grant.refreshToken,
      scope: grant.scopes.join(' ') || undefined,
      expires_in: expiresAt && Math.round((expiresAt - grant.obtainedAt) / 1000),
      expires_at: expiresAt && expiresAt / 1000,
      // Saved with the tokens in one step. Hermes drops it when it refreshes, hence the copy in a file of its own.
      roost: binding,
    });
    await this.#store('binding', binding);
    await this.#store('client', {
      client_id: client.id,
      client_secret: client.secret,
      client_secret_expires_at: client.secretExpiresAt && Math.floor(client.secretExpiresAt / 1000),
      token_endpoint_auth_method: client.authMethod,
      scope: client.scopes?.join(' '),
      redirect_uris: client.redirectUri ? [client.redirectUri] : null,
    });
    await this.#store('metadata', {
      issuer: server.issuer,
      authorization_endpoint: server.authorizationEndpoint,
      token_endpoint: server.tokenEndpoint,
      registration_endpoint: server.registrationEndpoint,
      revocation_endpoint: server.revocationEndpoint,
      token_endpoint_auth_methods_supported: server.authMethods,
    });
  }

  withLock<T>(work: (locked: this) => Promise<T>): Promise<T> {
    return withFileLock(this.#path('tokens'), () => work(this));
  }

  async remove(): Promise<void> {
    const paths = [...Object.values(SUFFIXES), '.client.json.bak'].map((suffix) =>
      join(this.#folder, this.#stem + suffix),
    );
    const erase = (): Promise<unknown> => Promise.all(paths.map((path) => rm(path, { force: true })));
    // Under the lock, or a refresh in progress would bring the tokens back.
    await ((await readText(this.#path('tokens')).catch(() => '')) === undefined
      ? erase()
      : this.withLock(erase));
  }

  async #bindingFor(clientId: string): Promise<Mapping> {
    const saved = await this.#load('binding');
    if (saved.client_id === clientId) return { server_url: saved.server_url, resource: saved.resource };
    const binding = { version: 1, server_url: this.#serverUrl, client_id: clientId };
    if (this.#serverUrl) await this.#store('binding', binding);
    return binding;
  }

  #path(part: Part): string {
    return join(this.#folder, this.#stem + SUFFIXES[part]);
  }

  /** A damaged file counts as absent, so signing in again mends it. */
  async #load(part: Part): Promise<Mapping> {
    const text = await readText(this.#path(part));
    try {
      return { ...JSON.parse(text ?? '{}') };
    } catch {
      return {};
    }
  }

  #store(part: Part, value: Mapping): Promise<void> {
    return writeText(this.#path(part), `${JSON.stringify(value, null, 2)}\n`, 0o600);
  }
}
