// What Amazon's and other stores do, and SeaweedFS does not.
import { hash, randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { startCompanyProxy } from '#test/company-network';
import { listen } from '#test/mcp-servers';
import { openStore } from './open-store.ts';
import { StoreSettings } from './settings.ts';

const settings = {
  ROOST_DATA_DIR: '/unused',
  ROOST_S3_BUCKET: 'roost',
  ROOST_S3_ACCESS_KEY: 'roost',
  ROOST_S3_SECRET_KEY: 'secret',
};

async function serve(answer: (request: IncomingMessage, response: ServerResponse) => unknown, env = {}) {
  const server = await listen(answer);
  onTestFinished(() => server.close());
  const store = await openStore(StoreSettings.parse({ ...settings, ROOST_S3_URL: server.origin, ...env }));
  return { server, store };
}

const refuse = (response: ServerResponse, status: number, code: string, headers = {}) =>
  response.writeHead(status, headers).end(`<Error><Code>${code}</Code><Message>${code}</Message></Error>`);

test('a list follows every page, even an empty one, and leaves out the marker of its folder', async () => {
  const pages = [['', 'one'], [], ['two']];
  const { store } = await serve(
    (request, response) => {
      const query = new URL(request.url!, 'http://store').searchParams;
      const page = Number(query.get('continuation-token'));
      const objects = pages[page].map(
        (name) => `<Contents><Key>${query.get('prefix')}${name}</Key><Size>${name.length}</Size></Contents>`,
      );
      const next = page < 2 ? `<NextContinuationToken>${page + 1}</NextContinuationToken>` : '';
      expect(query.get('prefix')).toBe('team/roost/homes/a/');
      response.end(`<ListBucketResult>${objects.join('')}${next}</ListBucketResult>`);
    },
    { ROOST_S3_PREFIX: '/team/roost' },
  );
  expect(await store.list('homes/a')).toEqual([
    { key: 'homes/a/one', size: 3 },
    { key: 'homes/a/two', size: 3 },
  ]);
});

test('a download is tried again after "slow down", and after its connection breaks halfway', async () => {
  let attempts = 0;
  const { store } = await serve((_, response) => {
    if (++attempts === 1) return refuse(response, 503, 'SlowDown');
    if (attempts === 3) return response.end('both halves');
    return response.writeHead(200, { 'content-length': 11 }).write('both', () => response.socket!.end());
  });
  expect(String(await store.get('homes/a/pack'))).toBe('both halves');
});

test('a bucket in another region is found', async () => {
  const { store } = await serve(({ headers }, response) =>
    headers.authorization!.includes('/eu-west-1/')
      ? response.end('found')
      : refuse(response, 301, 'PermanentRedirect', { 'x-amz-bucket-region': 'eu-west-1' }),
  );
  expect(String(await store.get('homes/a/pack'))).toBe('found');
});

test('removing a missing object succeeds, and a refusal does not', async () => {
  const { store } = await serve(({ url }, response) =>
    url!.includes('gone') ? refuse(response, 404, 'NoSuchKey') : refuse(response, 403, 'AccessDenied'),
  );
  await store.remove(['homes/a/gone']);
  await expect(store.remove(['homes/a/kept'])).rejects.toMatchObject({ cause: { name: 'AccessDenied' } });
});

test("a large upload goes through the company's proxy, with Content-MD5 and no newer checksum", async () => {
  const content = randomBytes(3 * 2 ** 20);
  const received: object[] = [];
  const { server } = await serve(async (request, response) => {
    received.push({
      isWhole: (await buffer(request)).equals(content),
      md5: request.headers['content-md5'],
      others: Object.keys(request.headers).filter((name) => /checksum|trailer|expect/.test(name)),
    });
    response.end();
  });
  // Nothing listens on this port, so only the proxy leads to the store.
  const host = 'localhost:1';
  const proxy = await startCompanyProxy({ localhost: server.origin, [host]: server.origin });
  onTestFinished(() => proxy.close());
  const env = { ...settings, ...proxy.env, ROOST_S3_URL: `https://${host}` };
  await (await openStore(StoreSettings.parse(env))).put('homes/a/pack', content);
  expect(received).toEqual([{ isWhole: true, md5: hash('md5', content, 'base64'), others: [] }]);
});
