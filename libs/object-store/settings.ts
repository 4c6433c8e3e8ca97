import { resolve } from 'node:path';
import { z } from 'zod';

export interface S3Settings {
  bucket: string;
  prefix: string;
  region: string;
  url?: string;
  /** Without them, the AWS SDK looks in its usual places, such as the pod's role. */
  credentials?: { accessKeyId: string; secretAccessKey: string };
  caFile?: string;
  proxy: { HTTPS_PROXY?: string; NO_PROXY?: string };
}

/** Plain data, so that a thread can open the same store. */
export type StoreLocation = { folder: string } | S3Settings;

/** People write a proxy as `host:port` too, which Node refuses. */
const withScheme = (proxy?: string): string | undefined => proxy?.replace(/^(?!\w+:\/\/)/, 'http://');

export const StoreSettings = z
  .object({
    ROOST_DATA_DIR: z.string(),
    ROOST_OBJECT_DIR: z.string().optional(),
    ROOST_S3_BUCKET: z.string().optional(),
    ROOST_S3_URL: z.url({ protocol: /^https?$/ }).optional(),
    ROOST_S3_REGION: z.string().default('us-east-1'),
    ROOST_S3_PREFIX: z.string().default(''),
    ROOST_S3_ACCESS_KEY: z.string().optional(),
    ROOST_S3_SECRET_KEY: z.string().optional(),
    ROOST_CA_FILE: z.string().optional(),
    HTTPS_PROXY: z.string().optional(),
    NO_PROXY: z.string().optional(),
  })
  .refine((env) => env.ROOST_S3_BUCKET || !(env.ROOST_S3_URL || env.ROOST_S3_ACCESS_KEY), {
    path: ['ROOST_S3_BUCKET'],
    error: 'is needed with the other ROOST_S3_ settings',
  })
  .refine((env) => !env.ROOST_S3_ACCESS_KEY === !env.ROOST_S3_SECRET_KEY, {
    path: ['ROOST_S3_SECRET_KEY'],
    error: 'and ROOST_S3_ACCESS_KEY go together',
  })
  .transform((env): StoreLocation => {
    if (!env.ROOST_S3_BUCKET)
      return { folder: resolve(env.ROOST_OBJECT_DIR ?? `${env.ROOST_DATA_DIR}/objects`) };
    const { ROOST_S3_ACCESS_KEY: accessKeyId, ROOST_S3_SECRET_KEY: secretAccessKey } = env;
    return {
      bucket: env.ROOST_S3_BUCKET,
      prefix: `${env.ROOST_S3_PREFIX}/`.replace(/\/+/g, '/').replace(/^\//, ''),
      region: env.ROOST_S3_REGION,
      url: env.ROOST_S3_URL,
      credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
      caFile: env.ROOST_CA_FILE,
      proxy: { HTTPS_PROXY: withScheme(env.HTTPS_PROXY), NO_PROXY: env.NO_PROXY },
    };
  });
