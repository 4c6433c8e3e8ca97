import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { getCACertificates } from 'node:tls';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import type { ByteRange, ObjectStore, StoredObject } from './object-store.ts';
import type { S3Settings } from './settings.ts';

/** As many as the SDK has sockets. It would count the wait for one against the connection's timeout. */
const MAX_REQUESTS = 50;
const MAX_REMOVALS = 16;

/** An object is about 8 MB, and S3 takes 5 GB in one request, so there is no multipart upload. */
export class S3Store implements ObjectStore {
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string;

  constructor({ bucket, prefix, url, region, credentials, caFile, proxy }: S3Settings) {
    this.#bucket = bucket;
    this.#prefix = prefix;
    const ca = caFile && [...getCACertificates('default'), readFileSync(caFile, 'utf8')];
    this.#client = new S3Client({
      endpoint: url,
      forcePathStyle: url !== undefined,
      region,
      followRegionRedirects: true,
      credentials,
      // Many stores refuse the SDK's default checksums, and what Roost stores is authenticated anyway.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      // With it, each large upload gets a new connection, made without the agent's authorities and proxy.
      expectContinueHeader: false,
      requestHandler: { connectionTimeout: 5000, socketTimeout: 30_000, httpsAgent: { ca, proxyEnv: proxy } },
    });
    const limit = pLimit(MAX_REQUESTS);
    this.#client.middlewareStack.add((next) => (request) => limit(next, request), {
      step: 'finalizeRequest',
    });
  }

  async put(key: string, content: Buffer): Promise<void> {
    // The one checksum that every store knows. A bucket with Object Lock refuses an upload without any.
    const ContentMD5 = hash('md5', content, 'base64');
    await this.#client.send(new PutObjectCommand({ ...this.#address(key), Body: content, ContentMD5 }));
  }

  async get(key: string, range?: ByteRange): Promise<Buffer> {
    const Range = range && `bytes=${range.offset}-${range.offset + range.length - 1}`;
    const command = new GetObjectCommand({ ...this.#address(key), Range });
    let content = Buffer.alloc(0);
    // The SDK's retries end with the headers, unless the body is read within them.
    command.middlewareStack.add(
      (next) => async (request) => {
        const result = await next(request);
        content = await buffer(result.output?.Body as Readable);
        return result;
      },
      { step: 'deserialize', priority: 'high' },
    );
    await this.#client.send(command);
    return content;
  }

  async list(folder: string): Promise<StoredObject[]> {
    const query = { Bucket: this.#bucket, Prefix: `${this.#prefix}${folder}/`, Delimiter: '/' };
    const found: StoredObject[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.#client }, query)) {
      for (const { Key = '', Size = 0 } of Contents) {
        // Consoles and copying tools leave an empty object that stands for the folder.
        if (Key !== query.Prefix) found.push({ key: Key.slice(this.#prefix.length), size: Size });
      }
    }
    return found;
  }

  /** One by one, because not every store has `DeleteObjects`, or takes the checksum that the SDK gives it. */
  async remove(keys: string[]): Promise<void> {
    await pLimit(MAX_REMOVALS).map(keys, (key) =>
      this.#client.send(new DeleteObjectCommand(this.#address(key))).catch((error: Error) => {
        // Amazon answers that a missing object was deleted. Google's store does not.
        if (error.name !== 'NoSuchKey') throw error;
      }),
    );
  }

  #address(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + key };
  }
}
