import { z } from 'zod';
import { type App, serviceApp } from '#apps';
import { connectionKinds, type KindContext } from '#connections';
import { Extends } from '#platform';
import { AppKind } from './app-kind.ts';

const Headers = z.record(
  z.string().regex(/^[\w!#$%&'*+.^`|~-]{1,200}$/, "A header's name has no spaces or colon."),
  z.string().regex(/^[ -~]*$/, 'A header holds only plain Latin characters, on one line.'),
);

const ServiceSettings = z.strictObject({
  title: z.string(),
  baseUrl: z.url({ protocol: /^https?$/ }),
  notes: z.string().max(8000).optional(),
  headers: Headers.optional(),
  credential: z.strictObject({
    headers: Headers.optional(),
    query: z.record(z.string(), z.string()).optional(),
  }),
});
export type ServiceSettings = z.infer<typeof ServiceSettings>;

/** A web API that does not speak MCP. */
@Extends(connectionKinds)
export class ServiceKind extends AppKind<ServiceSettings> {
  readonly name = 'service';
  readonly settings = ServiceSettings;

  describe({ baseUrl, credential }: ServiceSettings): { address: string; secrets: string[] } {
    const secrets = [...Object.values(credential.headers ?? {}), ...Object.values(credential.query ?? {})];
    return { address: new URL(baseUrl).origin, secrets };
  }

  override withKey(settings: ServiceSettings, key: string): ServiceSettings | undefined {
    const { headers = {}, query = {} } = settings.credential;
    const [only, ...others] = [...Object.entries(headers), ...Object.entries(query)];
    if (!only || others.length > 0) return undefined;
    const [name, earlier] = only;
    const scheme = key.includes(' ') ? '' : (/^\w+ /.exec(earlier)?.[0] ?? '');
    return { ...settings, credential: { [name in headers ? 'headers' : 'query']: { [name]: scheme + key } } };
  }

  open({ settings, guard }: KindContext<ServiceSettings>): App {
    return serviceApp({ ...settings, credential: () => Promise.resolve(settings.credential) }, guard);
  }
}
