// Makes Compose's bucket. It fails until the store answers, and the SDK's retries wait for that.
import { CreateBucketCommand, HeadBucketCommand, S3Client } from '@aws-sdk/client-s3';

const { env } = process;
// Any other store is the operator's, and so is its bucket.
if (env.ROOST_S3_URL !== 'http://s3:8333') process.exit();

const client = new S3Client({
  endpoint: env.ROOST_S3_URL,
  region: env.ROOST_S3_REGION || 'us-east-1',
  forcePathStyle: true,
  credentials: { accessKeyId: env.ROOST_S3_ACCESS_KEY, secretAccessKey: env.ROOST_S3_SECRET_KEY },
  maxAttempts: 12,
});
const bucket = { Bucket: env.ROOST_S3_BUCKET };
await client.send(new HeadBucketCommand(bucket)).catch((error) => {
  if (error.name !== 'NotFound') throw error;
  return client.send(new CreateBucketCommand(bucket));
});
