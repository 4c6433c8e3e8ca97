import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { z } from 'zod';
import { invalid, messageOf } from '#errors';
import { Guard, readLimited } from '#net';
import { Settings } from '#platform';
import { Signatures } from '../server/signatures.ts';
import { isUsableRedirect } from './redirects.ts';

const PURPOSE = 'MCP client registration';
const MAX_CLIENT_ID_LENGTH = 3000;
const MAX_DOCUMENT_BYTES = 32 * 1024;
const DOCUMENT_TIMEOUT_MS = 10_000;

const Metadata = z.object({
  client_name: z
    .string()
    .nullish()
    .transform(
      (name) =>
        name
          ?.replace(/[\p{C}\s]+/gu, ' ')
          .trim()
          .slice(0, 80)
          .toWellFormed() || 'Unnamed client',
    ),
  redirect_uris: z
    .array(
      z
        .string()
        .refine(isUsableRedirect, "must be HTTPS, loopback HTTP or a program's own scheme, with no fragment"),
    )
    .min(1)
    .max(20),
});
export type ClientMetadata = z.infer<typeof Metadata> & { publisher?: string };

/** Who OAuth clients say they are. All are public clients: PKCE and the owner's consent are the protection. */
@Injectable()
export class ClientRegistry implements OnApplicationShutdown {
  private readonly guard: Guard;

  constructor(
    private readonly signatures: Signatures,
    guard: Guard,
    settings: Settings,
  ) {
    this.guard = guard.with({ privateHosts: settings.privateHosts });
  }

  /** The id holds the registration, signed, so that strangers who register store nothing here. */
  register(body: unknown): object {
    const metadata = parse(body);
    const clientId = this.signatures.sign(PURPOSE, metadata);
    if (clientId.length > MAX_CLIENT_ID_LENGTH)
      throw invalid(
        'invalid_redirect_uri',
        'The redirect addresses are too long together.',
        'Keep them under 2,000 characters.',
      );
    return {
      ...metadata,
      client_id: clientId,
      token_endpoint_auth_method: 'none',
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
    };
  }

  async find(clientId: string): Promise<ClientMetadata> {
    if (clientId.startsWith('https://')) return this.fetchDocument(clientId);
    const registered = this.signatures.read(PURPOSE, clientId);
    if (registered) return parse(registered);
    throw invalid(
      'invalid_client',
      'Roost does not know this client.',
      'Remove the server from the client, and add it again.',
    );
  }

  onApplicationShutdown(): Promise<void> {
    return this.guard.close();
  }

  private async fetchDocument(clientId: string): Promise<ClientMetadata> {
    try {
      const url = this.guard.checkUrl(clientId);
      if (url.pathname === '/' || url.hash) throw new Error('Its address needs a path, and no fragment.');
      const response = await this.guard.fetch(url, {
        redirect: 'manual',
        headers: { accept: 'application/json' },
        signal: AbortSignal.timeout(DOCUMENT_TIMEOUT_MS),
      });
      const body = await readLimited(response.body, MAX_DOCUMENT_BYTES);
      if (response.status !== 200) throw new Error(`Its server answered ${response.status}.`);
      const document = (await new Response(new Uint8Array(body)).json().catch(() => null)) as {
        client_id?: unknown;
      } | null;
      if (document?.client_id !== clientId)
        throw new Error('It is not JSON whose client_id is its own address.');
      return { ...parse(document), publisher: url.host };
    } catch (error) {
      throw invalid(
        'invalid_client',
        `The client's metadata document is not usable. ${messageOf(error)}`,
        "Tell the client's maker.",
      );
    }
  }
}

function parse(body: unknown): ClientMetadata {
  const { data, error } = Metadata.safeParse(body);
  if (data) return data;
  const code =
    error.issues[0]?.path[0] === 'redirect_uris' ? 'invalid_redirect_uri' : 'invalid_client_metadata';
  throw invalid(code, z.prettifyError(error), 'Correct the metadata.');
}
