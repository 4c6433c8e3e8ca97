import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { unavailable } from '#errors';
import { Settings } from './settings.ts';

/** What a secret belongs to. Copied to another workspace or record, it does not open. */
export interface SecretContext {
  /** Null for the installation's own secrets. */
  workspaceId: string | null;
  /** Such as `connection:<id>`. */
  record: string;
}

const FORMAT = 'v1';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * Seals secrets as `v1.<key id>.<context>.<nonce, text and tag>` with AES-256-GCM.
 * Store them in text columns named `sealed_*`: that is how key rotation finds them.
 */
@Injectable()
export class SecretBox {
  private readonly ids = new Map<string, string>();

  constructor(private readonly settings: Settings) {}

  /** The first one seals; all of them open. */
  get masterKeys(): string[] {
    const stored = this.settings.keyFile?.read();
    return [
      ...(stored ? [stored.masterKey, ...(stored.oldMasterKeys ?? [])] : []),
      ...this.settings.masterKeys,
    ];
  }

  get keyId(): string {
    return this.idOf(this.masterKeys[0] ?? '');
  }

  /** What this process calls itself in Postgres, by which a restore or a rotation sees who is running, and with which key. */
  get processName(): string {
    return `roost ${this.settings.keyFile ? 'key file' : this.keyId}`;
  }

  /** How everything that is sealed under the current key begins. */
  get prefix(): string {
    return `${FORMAT}.${this.keyId}.`;
  }

  seal(secret: string, context: SecretContext): string {
    return this.encrypt(secret, encodeContext(context));
  }

  open(sealed: string, context: SecretContext): string {
    return this.decrypt(sealed, encodeContext(context));
  }

  /** The same secret under the current master key: this installation's, or that of `target`. */
  reseal(sealed: string, target: SecretBox = this): string {
    const context = sealed.split('.')[2] ?? '';
    return target.encrypt(this.decrypt(sealed, context), context);
  }

  /** A key for signing short-lived things. It changes with the master key, so nothing stored may depend on it. */
  signingKey(purpose: string): Buffer {
    return derive(this.masterKey(this.keyId), `sign ${purpose}`);
  }

  /** Also those of ROOST_OLD_MASTER_KEYS, so that processes understand each other while they are restarted one by one. */
  acceptedSigningKeys(purpose: string): Buffer[] {
    return [
      this.signingKey(purpose),
      ...this.settings.masterKeys.map((key) => derive(key, `sign ${purpose}`)),
    ];
  }

  private encrypt(secret: string, context: string): string {
    const { keyId } = this;
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', derive(this.masterKey(keyId), `seal ${context}`), nonce);
    const body = Buffer.concat([nonce, cipher.update(secret, 'utf8'), cipher.final(), cipher.getAuthTag()]);
    return [FORMAT, keyId, context, body.toString('base64url')].join('.');
  }

  private decrypt(sealed: string, context: string): string {
    const [format, keyId = '', , encoded = ''] = sealed.split('.');
    if (format !== FORMAT) throw new Error('A stored secret has an unknown format.');
    const body = Buffer.from(encoded, 'base64url');
    const key = derive(this.masterKey(keyId), `seal ${context}`);
    const decipher = createDecipheriv('aes-256-gcm', key, body.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(body.subarray(-TAG_BYTES));
    return Buffer.concat([
      decipher.update(body.subarray(NONCE_BYTES, -TAG_BYTES)),
      decipher.final(),
    ]).toString();
  }

  private idOf(key: string): string {
    const id = this.ids.get(key) ?? derive(key, 'key id').toString('hex', 0, 4);
    this.ids.set(key, id);
    return id;
  }

  private masterKey(keyId: string): string {
    const key = this.masterKeys.find((candidate) => this.idOf(candidate) === keyId);
    if (key) return key;
    throw unavailable(
      'master_key_missing',
      'A stored secret was sealed under a master key that this process does not have.',
      'The operator must set ROOST_MASTER_KEY, or add the earlier key to ROOST_OLD_MASTER_KEYS.',
    );
  }
}

function encodeContext({ workspaceId, record }: SecretContext): string {
  return Buffer.from(`${workspaceId ?? 'installation'} ${record}`).toString('base64url');
}

function derive(masterKey: string, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', Buffer.from(masterKey, 'base64'), '', purpose, 32));
}
