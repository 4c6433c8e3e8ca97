import { z } from 'zod';
import { invalid } from '#errors';
import { KeyFile, masterKey } from './key-file.ts';

export const commaList = z
  .string()
  .default('')
  .transform((text) => text.split(/[\s,]+/).filter(Boolean));

const Core = z
  .object({
    ROOST_DATABASE_URL: z.url(),
    ROOST_VALKEY_URL: z.url(),
    ROOST_MASTER_KEY: masterKey.optional(),
    ROOST_KEY_FILE: z.string().optional(),
    ROOST_OLD_MASTER_KEYS: commaList.pipe(z.array(masterKey)),
    ROOST_DATA_DIR: z.string(),
    ROOST_HOST: z.string().default('127.0.0.1'),
    ROOST_PORT: z.coerce.number().int().min(0).max(65_535).default(4600),
    ROOST_PUBLIC_URL: z.url({ protocol: /^https?$/ }).optional(),
    ROOST_PRIVATE_HOSTS: commaList,
    ROOST_LEASE_SECONDS: z.coerce.number().min(2).default(30),
    ROOST_DRAIN_SECONDS: z.coerce.number().min(0).max(86_400).default(5),
    ROOST_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  })
  .refine((env) => !env.ROOST_MASTER_KEY !== !env.ROOST_KEY_FILE, {
    path: ['ROOST_MASTER_KEY'],
    error: 'set either this or ROOST_KEY_FILE',
  });

/** The settings that every process shares. A feature declares its own beside its code, with `read`. */
export class Settings {
  readonly databaseUrl: string;
  readonly valkeyUrl: string;
  /** Those given as variables. With a key file, its keys come first. */
  readonly masterKeys: string[];
  readonly keyFile: KeyFile | undefined;
  readonly dataDir: string;
  readonly host: string;
  readonly port: number;
  /** An origin, with no trailing slash. */
  readonly publicUrl: string;
  readonly privateHosts: string[];
  readonly leaseSeconds: number;
  readonly drainSeconds: number;
  readonly logLevel: string;
  readonly #variables: Record<string, string | undefined>;

  constructor(env: Record<string, string | undefined>) {
    // Compose and Helm pass unset variables as empty ones.
    this.#variables = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
    const core = this.read(Core);
    this.databaseUrl = core.ROOST_DATABASE_URL;
    this.valkeyUrl = core.ROOST_VALKEY_URL;
    this.masterKeys = [core.ROOST_MASTER_KEY ?? [], core.ROOST_OLD_MASTER_KEYS].flat();
    this.keyFile = core.ROOST_KEY_FILE ? new KeyFile(core.ROOST_KEY_FILE) : undefined;
    this.dataDir = core.ROOST_DATA_DIR;
    this.host = core.ROOST_HOST;
    this.port = core.ROOST_PORT;
    this.publicUrl = new URL(core.ROOST_PUBLIC_URL ?? `http://127.0.0.1:${core.ROOST_PORT}`).origin;
    this.privateHosts = core.ROOST_PRIVATE_HOSTS;
    this.leaseSeconds = core.ROOST_LEASE_SECONDS;
    this.drainSeconds = core.ROOST_DRAIN_SECONDS;
    this.logLevel = core.ROOST_LOG_LEVEL;
  }

  read<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    const parsed = schema.safeParse(this.#variables);
    if (parsed.success) return parsed.data;
    const problems = parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`);
    throw invalid('invalid_setting', problems.join('\n'), 'Correct the setting. See docs/settings.md.');
  }
}
