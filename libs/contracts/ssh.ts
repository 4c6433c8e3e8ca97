import { z } from 'zod';
import { Id, Timestamp } from './common.ts';

export const MAX_SSH_KEYS = 20;

export const SshKey = z
  .object({
    id: Id,
    name: z.string(),
    fingerprint: z.string(),
    createdAt: Timestamp,
    lastUsedAt: Timestamp.nullable(),
  })
  .meta({ id: 'SshKey' });
export type SshKey = z.infer<typeof SshKey>;

export const SshAccess = z
  .object({
    enabled: z.boolean(),
    server: z
      .object({
        host: z.string(),
        port: z.number().int(),
        user: z.string(),
        hostKey: z.string(),
        fingerprint: z.string(),
      })
      .nullable()
      .describe('Null if the operator has switched SSH off.'),
    keys: z.array(SshKey),
  })
  .meta({ id: 'SshAccess' });
export type SshAccess = z.infer<typeof SshAccess>;

export const SshChange = z.strictObject({ enabled: z.boolean() });
export type SshChange = z.infer<typeof SshChange>;

export const NewSshKey = z.strictObject({
  publicKey: z.string().max(16_000).describe('The content of a .pub file.'),
  name: z.string().trim().max(100).optional().describe("By default, the key's comment."),
});
export type NewSshKey = z.infer<typeof NewSshKey>;

export function sshCommand({ host, port, user }: NonNullable<SshAccess['server']>): string {
  return `ssh -p ${port} ${user}@${host}`;
}
