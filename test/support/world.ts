import { randomBytes } from 'node:crypto';
import { addColleague, type Person, setUpOperator, signUp } from './accounts.ts';
import { type ClusterOptions, startCluster } from './cluster.ts';
import { ScriptedModel } from './scripted-model.ts';

export { createBot, openChat, startChat, type TestBot, type TestChat } from './chat.ts';

/** A whole Roost with a scripted model. Starting one takes seconds, so share it across a file's tests. */
export async function startWorld(options: ClusterOptions = {}) {
  const model = await ScriptedModel.start({ apiKey: `model-key-${randomBytes(12).toString('hex')}` });
  const cluster = await startCluster({
    ...options,
    env: {
      ROOST_MODEL_URL: model.url,
      ROOST_MODEL: model.name,
      ROOST_MODEL_KEY: model.apiKey!,
      ...options.env,
    },
  });
  const closeCluster = cluster.close.bind(cluster);
  let operator: Promise<Person> | undefined;
  return Object.assign(cluster, {
    model,
    signUp: (role = 'owner') => signUp(cluster.url, role),
    addColleague: (admin: Person, role?: string) => addColleague(cluster.url, admin, role),
    operator: () => (operator ??= setUpOperator(cluster)),
    async close() {
      await model.close();
      await closeCluster();
    },
  });
}

export type World = Awaited<ReturnType<typeof startWorld>>;
