import { setTimeout as delay } from 'node:timers/promises';
import { createApi } from '#api-client';
import { isFinal } from '#contracts/conversations';
import { RoostError } from '#errors';
import type { Person } from '#test/accounts';
import { inboxOf } from '#test/approvals';
import { allowHosts, connect } from '#test/connections';
import { startMcpServer } from '#test/mcp-servers';
import { call, type ModelRequest, say } from '#test/scripted-model';
import { createBot, openChat } from '#test/world';
import { chance, plan } from './plan.ts';
import type { Rig } from './rig.ts';

const BOTS_PER_OWNER = 5;
const TOKEN = 'planted-ledger-token';

/** Each message has a tag of its own, such as `b3m12x`, which its write and its reply repeat. */
export const tagOf = ({ user }: ModelRequest) =>
  [...user.matchAll(/(?:Write|Chat) (b\d+m\d+x)/g)].at(-1)?.[1] ?? '';

export interface Talker {
  botId: string;
  conversationId: string;
  owner: Person;
  /** What an API has acknowledged, in order. */
  sent: { tag: string; runId: string }[];
  /** When the latest message that got an answer was first sent. */
  answeredFrom: number;
}

/** Bots that are each sent one message after another, half of them asking for a write, and owners who approve every write. */
export async function startTraffic(rig: Rig) {
  const { world } = rig;
  const ledger = await startMcpServer({
    token: TOKEN,
    // It takes a while to answer, so that faults land between a write and its outcome.
    tools: [
      {
        name: 'add',
        inputSchema: { type: 'object', properties: { tag: { type: 'string' } } },
        run: () => delay(300, 'Added'),
      },
    ],
  });
  const reply = say((request) => `Reply to ${tagOf(request)}`);
  world.model
    .when('Write b', [call('mcp__ledger__add', (request) => ({ tag: tagOf(request) })), reply])
    .when('Chat b', [reply])
    .when('About the request', [say('Carrying on.')]);

  const talkers: Talker[] = [];
  const owners: Person[] = [];
  while (talkers.length < plan.bots) {
    const owner = await world.signUp();
    owners.push(owner);
    await allowHosts(world, owner, ledger.url);
    const count = Math.min(BOTS_PER_OWNER, plan.bots - talkers.length);
    const bots = await Promise.all(Array.from({ length: count }, () => createBot(owner)));
    await connect(owner, {
      name: 'ledger',
      server: { url: ledger.url, token: TOKEN },
      botIds: bots.map(({ id }) => id),
    });
    for (const bot of bots)
      talkers.push({
        botId: bot.id,
        conversationId: (await bot.startChat()).id,
        owner,
        sent: [],
        answeredFrom: 0,
      });
  }

  const state = {
    talking: true,
    closed: false,
    timedFrom: 0,
    api: 0,
    retries: 0,
    unexpected: [] as string[],
  };

  /** As a client behind a balancer: a request that fails or hangs is sent to the other API. */
  async function insist<T>(person: Person, request: (as: Person) => Promise<T>): Promise<T> {
    for (let attempt = 0; !state.closed; attempt++) {
      const index = state.api;
      const api = createApi({ baseUrl: rig.apis[index]!.ready.url!, token: person.token });
      const signal = AbortSignal.timeout(2000 + attempt * 500);
      api.use({ onRequest: ({ request: sent }) => new Request(sent, { signal }) });
      try {
        return await request({ ...person, api });
      } catch (error) {
        if (error instanceof RoostError && error.kind !== 'unavailable') throw error;
        state.api = 1 - index;
        state.retries += 1;
        await delay(200);
      }
    }
    throw new Error('The test is over.');
  }

  async function talk(talker: Talker, index: number) {
    const { owner, conversationId } = talker;
    for (let number = 0; state.talking; number++) {
      const tag = `b${index}m${number}x`;
      const restedAt = performance.now() + chance(`pause ${tag}`) * plan.pauseMs;
      // A pause is cut short when recovery is being timed.
      do await delay(100);
      while (performance.now() < restedAt && talker.answeredFrom >= state.timedFrom);
      const text = `${chance(`kind ${tag}`) < 0.5 ? 'Write' : 'Chat'} ${tag}`;
      const sentAt = performance.now();
      let run = await insist(owner, (as) => openChat(as, conversationId).send(text, { idempotencyKey: tag }));
      talker.sent.push({ tag, runId: run.id });
      while (!isFinal(run.status)) {
        await delay(plan.isLong ? 2000 : 250);
        run = await insist(owner, (as) => openChat(as, conversationId).read(run));
      }
      if (run.status === 'succeeded' || run.status === 'waiting') talker.answeredFrom = sentAt;
    }
  }

  /** The owner looks now and then, so some answers come while the bot waits and some come late. */
  async function approve(owner: Person, index: number) {
    for (let look = 0; !state.closed; look++) {
      await delay(chance(`look ${index} ${look}`) * 2000);
      for (const approval of await insist(owner, (as) => inboxOf(as).pending())) {
        await insist(owner, (as) => inboxOf(as).allow(approval)).catch((error) => {
          if (!['already_decided', 'approval_void'].includes(error.code)) throw error;
        });
      }
    }
  }

  const note = (error: unknown) => state.unexpected.push(String(error));
  let talking = talkers.length;
  talkers.forEach(
    (talker, index) =>
      void talk(talker, index)
        .catch(note)
        .finally(() => talking--),
  );
  owners.forEach((owner, index) => void approve(owner, index).catch(note));

  return {
    talkers,
    state,
    writes: () => ledger.calls.map((made) => made.arguments.tag as string),
    /** The bots that have answered nothing that was sent after this moment. */
    silentSince: (moment: number) =>
      talkers.filter(({ answeredFrom }) => answeredFrom < moment).map(({ botId }) => botId),
    stillTalking: () => talking,
    async close() {
      Object.assign(state, { talking: false, closed: true });
      await ledger.close();
    },
  };
}

export type Traffic = Awaited<ReturnType<typeof startTraffic>>;
