// Makes Compose's secrets on the first start. Each folder is a volume, so a service sees only its own.
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';

// The services run as different users. On the host, only root can enter a volume.
const write = (path, content) => writeFileAtomic.sync(`/secrets/${path}`, content, { mode: 0o644 });

function keep(path, fresh = randomBytes(24).toString('hex')) {
  if (!existsSync(`/secrets/${path}`)) write(path, fresh);
  return readFileSync(`/secrets/${path}`, 'utf8').trim();
}

keep('roost/keys.json', JSON.stringify({ version: 1, masterKey: randomBytes(32).toString('base64') }));
// Mounted from the clone, it could be closed to Postgres's user by a file mode or by SELinux.
write('postgres/roost.sql', readFileSync(new URL('database.sql', import.meta.url)));
keep('postgres/admin-password');
write('roost/ROOST_DATABASE_URL', `postgres://roost:${keep('postgres/password')}@postgres:5432/roost`);
write('roost/ROOST_VALKEY_URL', `redis://:${keep('valkey/password')}@valkey:6379`);

const credentials = {
  accessKey: keep('roost/ROOST_S3_ACCESS_KEY', 'roost'),
  secretKey: keep('roost/ROOST_S3_SECRET_KEY'),
};
const identity = { name: 'roost', actions: ['Admin'], credentials: [credentials] };
write('s3/identities.json', JSON.stringify({ identities: [identity] }));
