import { Injectable } from '@nestjs/common';
import { Id } from '#contracts/common';
import { Settings } from '#platform';

@Injectable()
export class Addresses {
  readonly issuer: string;

  constructor(settings: Settings) {
    this.issuer = settings.publicUrl;
  }

  /** Also the audience of the bot's tokens. */
  serverOf(botId: string): string {
    return `${this.issuer}/api/mcp/${botId}`;
  }

  metadataOf(botId: string): string {
    return `${this.issuer}/.well-known/oauth-protected-resource/api/mcp/${botId}`;
  }

  /** The bot that an OAuth `resource` names, if it is one of this installation's. */
  botOf(resource: string): string | undefined {
    const url = URL.parse(resource);
    if (url?.origin !== this.issuer) return undefined;
    return Id.safeParse(/^\/api\/mcp\/([^/]+)\/?$/.exec(url.pathname)?.[1]?.toLowerCase()).data;
  }
}

export function isLoopback({ hostname }: URL): boolean {
  return ['127.0.0.1', 'localhost', '[::1]'].includes(hostname);
}
