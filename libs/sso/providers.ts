import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import * as oidc from 'openid-client';
import { v7 as newId } from 'uuid';
import { type NewSsoProvider, SSO_CALLBACK_PATH, type SsoProviders } from '#contracts/sso';
import { type SsoProvider, SystemDb } from '#db';
import { invalid, messageOf, notFound } from '#errors';
import { Guard } from '#net';
import { SecretBox, type SecretContext, Settings } from '#platform';

const TIMEOUT_SECONDS = 15;

/** The companies' identity providers, one for each email domain. */
@Injectable()
export class Providers {
  readonly callbackUrl: string;
  private readonly guard: Guard;
  /** By the sealed secret, which is new whenever a provider is saved. */
  private readonly discovered = new LRUCache<string, oidc.Configuration, SsoProvider>({
    max: 1000,
    ttl: 10 * 60_000,
    fetchMethod: (sealed, _, { context: provider }) =>
      this.discover(provider, this.box.open(sealed, contextOf(provider.domain))),
  });

  constructor(
    private readonly db: SystemDb,
    private readonly box: SecretBox,
    guard: Guard,
    settings: Settings,
  ) {
    this.callbackUrl = settings.publicUrl + SSO_CALLBACK_PATH;
    // Only operators name providers, and a company's own is often on its private network.
    this.guard = guard.with({ allowPrivate: true });
  }

  async list(): Promise<SsoProviders> {
    const items = await this.db.installation.ssoProvider.findMany({ orderBy: { domain: 'asc' } });
    return { items, callbackUrl: this.callbackUrl };
  }

  /** Replaces the domain's provider, if it has one. */
  async save({ clientSecret, trustAddresses = false, ...provider }: NewSsoProvider): Promise<SsoProvider> {
    const { domain, workspaceId } = provider;
    const issuer = provider.issuer.replace(/\/\.well-known\/openid-configuration$/, '');
    await this.discover({ ...provider, issuer }, clientSecret);
    const fields = {
      ...provider,
      issuer,
      trustAddresses,
      sealedClientSecret: this.box.seal(clientSecret, contextOf(domain)),
    };
    return this.db.across('admin area', async (tx) => {
      if (!(await tx.workspace.count({ where: { id: workspaceId, deletedAt: null } })))
        throw notFound('workspace');
      return tx.ssoProvider.upsert({ where: { domain }, create: { id: newId(), ...fields }, update: fields });
    });
  }

  async remove(id: string): Promise<void> {
    const { count } = await this.db.installation.ssoProvider.deleteMany({ where: { id } });
    if (count === 0) throw notFound('provider');
  }

  forAddress(email: string): Promise<SsoProvider | null> {
    return this.db.installation.ssoProvider.findUnique({ where: { domain: domainOf(email) } });
  }

  configurationOf(provider: SsoProvider): Promise<oidc.Configuration> {
    return this.discovered.forceFetch(provider.sealedClientSecret, { context: provider });
  }

  private async discover(
    { issuer, clientId }: Pick<SsoProvider, 'issuer' | 'clientId'>,
    secret: string,
  ): Promise<oidc.Configuration> {
    const authenticate: oidc.ClientAuth = (server, ...rest) => {
      // Providers that list no method mean Basic.
      const inBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') === false;
      return (inBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret)(server, ...rest);
    };
    try {
      return await oidc.discovery(new URL(issuer), clientId, undefined, authenticate, {
        timeout: TIMEOUT_SECONDS,
        [oidc.customFetch]: (url, options) => this.guard.fetch(url, options as RequestInit),
      });
    } catch (error) {
      const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
      throw invalid(
        'sso_unreachable',
        `${issuer} does not answer as an OpenID provider: ${messageOf(cause)}`,
        "The operator should check the issuer's address, and ROOST_CA_FILE if the company has its own authority.",
      );
    }
  }
}

export function domainOf(email: string): string {
  return email.slice(email.lastIndexOf('@') + 1);
}

function contextOf(domain: string): SecretContext {
  return { workspaceId: null, record: `sso:${domain}` };
}
