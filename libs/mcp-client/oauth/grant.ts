import type { OAuthSettings, RemoteEntry } from '../server-entry.ts';

export interface SignInSettings extends OAuthSettings {
  clientName?: string;
  /** The HTTPS address of a Client ID Metadata Document that describes this client. */
  clientMetadataUrl?: string;
  /** Where a local sign-in listens, when that is not the port of `redirectUri`. */
  redirectPort?: number;
  redirectHost?: string;
}

/** What is signed in to. For a provider that is no MCP server, `url` is any address that stands for it. */
export interface OAuthTarget extends Pick<RemoteEntry, 'url' | 'headers' | 'tls'> {
  oauth?: SignInSettings;
}

export interface AuthorizationServer {
  issuer: string;
  authorizationEndpoint: string;
  tokenEndpoint: string;
  registrationEndpoint?: string;
  revocationEndpoint?: string;
  deviceEndpoint?: string;
  authMethods?: string[];
  scopes?: string[];
  /** It promises an `iss` parameter in every callback (RFC 9207). */
  namesItselfInCallback?: boolean;
  acceptsClientMetadataUrl?: boolean;
}

export interface OAuthClient {
  id: string;
  secret?: string;
  /** Unknown until the first token request, unless it was configured or registration named it. */
  authMethod?: string;
  /** Absent for a client of the device flow. */
  redirectUri?: string;
  secretExpiresAt?: number;
  /** What it was registered for. Many servers refuse it any other scope. */
  scopes?: string[];
}

/** A sign-in, with all that renewing it takes. Plain JSON, and secret. Times are epoch milliseconds. */
export interface Grant {
  version: 1;
  /** The only address that may be given these tokens. */
  serverUrl: string;
  /** The resource indicator, spelled exactly as the server published it. */
  resource?: string;
  server: AuthorizationServer;
  client: OAuthClient;
  accessToken: string;
  refreshToken?: string;
  obtainedAt: number;
  /** Absent if the server named no lifetime. */
  expiresAt?: number;
  /** What was granted, which can be less than what was asked for. */
  scopes: string[];
  /** Scopes that a call was refused for lacking. The next sign-in asks for them too. */
  wantedScopes?: string[];
  /** The authorisation server no longer knows the client, so the next sign-in registers another. */
  clientRejected?: boolean;
}

export interface TokenAccess {
  read(): Promise<Grant | undefined>;
  save(grant: Grant): Promise<void>;
}

/** Holds one connection's grant. */
export interface TokenStore extends TokenAccess {
  /**
   * Keeps out every other caller, in any process, until `work` ends: that can take one token request
   * (20 s). `work` reads and saves through `locked`, so a database can hand it a transaction.
   */
  withLock<T>(work: (locked: TokenAccess) => Promise<T>): Promise<T>;
}

export interface ClientKey {
  issuer: string;
  redirectUri: string | undefined;
}

/** Dynamically registered clients, kept so that a vendor sees one registration and not one per sign-in. */
export interface ClientStore {
  read(key: ClientKey): Promise<OAuthClient | undefined>;
  save(key: ClientKey, client: OAuthClient): Promise<void>;
  forget(key: ClientKey): Promise<void>;
}

export function isFor(grant: Pick<Grant, 'serverUrl'>, url: string): boolean {
  const canonical = (address: string): string => (URL.parse(address)?.href ?? address).replace(/\/$/, '');
  return canonical(grant.serverUrl) === canonical(url);
}

export function sameIssuer(one: string, other: string): boolean {
  return one.replace(/\/$/, '') === other.replace(/\/$/, '');
}

export function hasExpired(grant: Grant, now: number): boolean {
  return grant.expiresAt !== undefined && grant.expiresAt <= now;
}

/** True while the grant gives a token without a person's help. */
export function isSignedIn(grant: Grant | undefined, now = Date.now()): boolean {
  return grant !== undefined && (grant.refreshToken !== undefined || !hasExpired(grant, now));
}

export function splitScopes(scope: string | undefined): string[] {
  return scope?.split(/\s+/).filter(Boolean) ?? [];
}

/** Takes the lock, so that a refresh of the earlier grant cannot overwrite the new one. */
export function saveGrant(store: TokenStore, grant: Grant): Promise<void> {
  return store.withLock((locked) => locked.save(grant));
}
