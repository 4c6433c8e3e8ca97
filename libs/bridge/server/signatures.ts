import { createHmac, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { SecretBox } from '#platform';

/** Values that a client carries for us. Any API can read them, and strangers cost no storage. */
@Injectable()
export class Signatures {
  constructor(private readonly secrets: SecretBox) {}

  sign(purpose: string, value: object): string {
    return this.withSignature(purpose, Buffer.from(JSON.stringify(value)).toString('base64url'));
  }

  read(purpose: string, signed: string): unknown {
    const payload = signed.split('.')[1] ?? '';
    const [given, expected] = [Buffer.from(signed), Buffer.from(this.withSignature(purpose, payload))];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    return JSON.parse(Buffer.from(payload, 'base64url').toString());
  }

  private withSignature(purpose: string, payload: string): string {
    const signature = createHmac('sha256', this.secrets.signingKey(purpose))
      .update(payload)
      .digest('base64url');
    return `v1.${payload}.${signature}`;
  }
}
