import { expect, test } from 'vitest';
import { dataOf, createSessionApi } from '#api-client';
import { addColleague, setUpOperator, signUp } from '#test/accounts';
import { startCluster } from '#test/cluster';

test('people get accounts by the set-up link, by invitation and by open sign-up', async ({
  onTestFinished,
}) => {
  const cluster = await startCluster({ workers: 0 });
  onTestFinished(() => cluster.close());
  const operator = await setUpOperator(cluster);
  const colleague = await addColleague(cluster.url, operator);
  const stranger = await signUp(cluster.url, 'stranger');
  expect((await dataOf(colleague.api.GET('/api/me'))).workspaces).toMatchObject([
    { id: operator.workspaceId, role: 'member' },
  ]);
  const body = { email: stranger.email, password: stranger.password };
  expect((await dataOf(createSessionApi(cluster.url).POST('/api/auth/sign-in', { body }))).user.id).toBe(
    stranger.id,
  );
});
