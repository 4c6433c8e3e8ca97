import {
  DeleteObjectCommand,
  GetObjectCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import type { ObjectStore, StoredObject } from './object-store.ts';
import type { S3Settings } from './settings.ts';

export class S3Store implements ObjectStore {
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string;

  constructor({ bucket, prefix, url, region, credentials }: S3Settings) {
    this.#bucket = bucket;
    this.#prefix = prefix;
    this.#client = new S3Client({
      endpoint: url,
      forcePathStyle: url !== undefined,
      region,
      credentials,
      // Many stores refuse the SDK's default checksums, and what Roost stores is authenticated anyway.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: 5000, socketTimeout: 30_000 },
    });
  }

  async put(key: string, content: Buffer): Promise<void> {
    await this.#client.send(new PutObjectCommand({ ...this.#address(key), Body: content }));
  }

  async get(key: string, range?: { offset: number; length: number }): Promise<Buffer> {
    const Range = range && `bytes=${range.offset}-${range.offset + range.length - 1}`;
    const { Body } = await this.#client.send(new GetObjectCommand({ ...this.#address(key), Range }));
    return Buffer.from((await Body?.transformToByteArray()) ?? []);
  }

  async list(folder: string): Promise<StoredObject[]> {
    const query = { Bucket: this.#bucket, Prefix: `${this.#prefix}${folder}/` };
    const found: StoredObject[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.#client }, query)) {
      for (const { Key = '', Size = 0 } of Contents)
        found.push({ key: Key.slice(this.#prefix.length), size: Size });
    }
    return found;
  }

  async remove(keys: string[]): Promise<void> {
    await pLimit(16).map(keys, (key) => this.#client.send(new DeleteObjectCommand(this.#address(key))));
  }

  #address(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + key };
  }
}
