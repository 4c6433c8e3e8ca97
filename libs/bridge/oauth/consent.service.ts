import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Consent, ConsentPreview, ConsentResult } from '#contracts/bridge';
import { SystemDb, TenantDb } from '#db';
import { invalid, RoostError } from '#errors';
import type { Actor, Member } from '#http';
import { checkAccess } from '../clients/check-access.ts';
import { ClientStore } from '../clients/client-store.ts';
import { Addresses, isLoopback } from '../server/addresses.ts';
import { type ClientMetadata, ClientRegistry } from './client-registry.ts';
import { matchesRedirect } from './redirects.ts';

const CODE_LIFETIME_MS = 5 * 60_000;
const TELL_MAKER = "Nothing was granted. Try again from the client, or tell the client's maker.";

/** `scope` is not read: the owner alone says what a client gets. */
const Authorization = z.object({
  response_type: z.literal('code'),
  client_id: z.string().regex(/^[!-~]{1,3000}$/),
  redirect_uri: z.string(),
  code_challenge: z.string().regex(/^[\w-]{43}$/),
  code_challenge_method: z.literal('S256'),
  resource: z.string(),
  state: z.string().optional(),
});
type Checked = z.infer<typeof Authorization> & { client: ClientMetadata; botId: string };

/** A faulty request is explained to the person and never redirected, so that Roost forwards nobody unasked. */
@Injectable()
export class ConsentService {
  constructor(
    private readonly db: TenantDb,
    private readonly system: SystemDb,
    private readonly registry: ClientRegistry,
    private readonly store: ClientStore,
    private readonly addresses: Addresses,
  ) {}

  async preview({ userId, onlyWorkspaceId }: Actor, query: string): Promise<ConsentPreview> {
    const { client, botId, redirect_uri } = await this.check(query);
    const bot = await this.system.across('MCP consent', (tx) =>
      tx.bot.findFirst({
        where: { id: botId, ownerId: userId, deletedAt: null, workspaceId: onlyWorkspaceId },
      }),
    );
    if (!bot) {
      throw new RoostError({
        kind: 'not_found',
        code: 'not_found',
        message: 'You own no bot at that address.',
        fix: "Sign in as the bot's owner, or copy the address from its MCP tab.",
      });
    }
    return {
      clientName: client.client_name,
      publisher: client.publisher ?? null,
      returnsTo: describeRedirect(new URL(redirect_uri)),
      workspaceId: bot.workspaceId,
      botId,
      botName: bot.name,
    };
  }

  async decide(member: Member, botId: string, { query, access }: Consent): Promise<ConsentResult> {
    const request = await this.check(query);
    if (request.botId !== botId)
      throw invalid('invalid_target', 'The client asked for another bot.', TELL_MAKER);
    if (!access) return this.answer(request, { error: 'access_denied' });

    const { workspaceId, userId } = member;
    const code = await this.db.run(workspaceId, async (tx) => {
      const expiresAt = this.store.after(CODE_LIFETIME_MS);
      const client = await this.store.create(tx, {
        workspaceId,
        botId,
        userId,
        kind: 'oauth',
        name: request.client.client_name,
        access: await checkAccess(tx, member, botId, access),
        oauthClientId: request.client_id,
        expiresAt,
      });
      const { redirect_uri: redirectUri, code_challenge: codeChallenge } = request;
      return this.store.issue(tx, client, 'code', { redirectUri, codeChallenge, expiresAt });
    });
    return this.answer(request, { code });
  }

  private answer({ redirect_uri, state }: Checked, fields: Record<string, string>): ConsentResult {
    const url = new URL(redirect_uri);
    const all = { ...fields, iss: this.addresses.issuer, ...(state !== undefined && { state }) };
    for (const [name, value] of Object.entries(all)) url.searchParams.set(name, value);
    return { redirectTo: url.href };
  }

  private async check(query: string): Promise<Checked> {
    const { data: request, error } = Authorization.safeParse(Object.fromEntries(new URLSearchParams(query)));
    if (!request) {
      const names = new Intl.ListFormat('en').format(
        new Set(error.issues.map(({ path }) => String(path[0]))),
      );
      throw invalid(
        'invalid_request',
        `The client's request has no usable ${names}. It must ask for a code, with PKCE by S256, and name the bot's address as its resource.`,
        TELL_MAKER,
      );
    }
    const botId = this.addresses.botOf(request.resource);
    if (!botId)
      throw invalid(
        'invalid_target',
        "The client asked for something that is not a bot's address here.",
        "Copy the address from the bot's MCP tab.",
      );
    const client = await this.registry.find(request.client_id);
    if (!client.redirect_uris.some((registered) => matchesRedirect(registered, request.redirect_uri)))
      throw invalid(
        'invalid_redirect_uri',
        'The client wants its answer at an address that it did not register.',
        TELL_MAKER,
      );
    return { ...request, client, botId };
  }
}

function describeRedirect(url: URL): string {
  if (url.protocol === 'https:') return url.host;
  return url.protocol === 'http:' && isLoopback(url)
    ? 'a program on this computer'
    : `the program that opens ${url.protocol} links`;
}
