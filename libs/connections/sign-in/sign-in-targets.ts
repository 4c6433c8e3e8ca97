import { Injectable } from '@nestjs/common';
import { conflict } from '#errors';
import type { OAuthTarget, RemoteEntry, TlsSettings } from '#mcp-client';
import { Extensions, Settings } from '#platform';
import { type ConnectionRow, infoOf, MCP_KIND } from '../connection-info.ts';
import { ConnectionSecrets } from '../connection-secrets.ts';
import { type KindSignIn, signInClientSources } from '../hooks.ts';
import { entryOf, type McpServer } from '../server-settings.ts';

export const CALLBACK_PATH = '/api/oauth/callback';
export const CLIENT_METADATA_PATH = '/api/oauth/client.json';
/** Long enough to look up a password and a second factor. */
export const SIGN_IN_SECONDS = 900;

export type SignInTarget = OAuthTarget & Partial<Pick<KindSignIn, 'provider' | 'authorizationParams'>>;

/** Where a connection signs in, and as which client. */
@Injectable()
export class SignInTargets {
  readonly redirectUri: string;
  readonly clientMetadataUrl: string;

  constructor(
    private readonly secrets: ConnectionSecrets,
    private readonly extensions: Extensions,
    { publicUrl }: Settings,
  ) {
    this.redirectUri = publicUrl + CALLBACK_PATH;
    this.clientMetadataUrl = publicUrl + CLIENT_METADATA_PATH;
  }

  async of(row: ConnectionRow): Promise<SignInTarget> {
    const target =
      row.kind === MCP_KIND
        ? await this.ofServer(row)
        : await this.secrets.kindNamed(row.kind).signIn?.(this.secrets.serverOf(row));
    if (!target)
      throw conflict(
        'no_sign_in',
        `${row.name} does not use a sign-in.`,
        'Change its credential in its settings.',
      );
    return {
      ...target,
      oauth: { ...target.oauth, clientMetadataUrl: this.clientMetadataUrl, timeoutSeconds: SIGN_IN_SECONDS },
    };
  }

  tlsOf(row: ConnectionRow): TlsSettings | undefined {
    return this.remoteEntry(row)?.tls;
  }

  private remoteEntry(row: ConnectionRow): RemoteEntry | undefined {
    const entry = row.kind === MCP_KIND ? entryOf(this.secrets.serverOf<McpServer>(row)) : undefined;
    return entry?.transport === 'stdio' ? undefined : entry;
  }

  private async ofServer(row: ConnectionRow): Promise<OAuthTarget | undefined> {
    const entry = this.remoteEntry(row);
    if (!entry || entry.oauth?.clientId) return entry;
    for (const source of this.extensions.of(signInClientSources)) {
      const client = await source.clientFor(infoOf(row));
      if (client) return { ...entry, oauth: { ...entry.oauth, ...client } };
    }
    return entry;
  }
}
