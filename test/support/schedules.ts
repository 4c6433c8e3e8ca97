import { expect } from 'vitest';
import { dataOf } from '#api-client';
import type { NewSchedule, ScheduleChange } from '#contracts/schedules';
import type { Person } from './accounts.ts';
import { openChat, type TestBot } from './chat.ts';
import type { Cluster } from './cluster.ts';
import { eventually } from './eventually.ts';

const ONE = '/api/workspaces/{workspaceId}/schedules/{scheduleId}';

export async function addSchedule(world: Cluster, owner: Person, { params }: TestBot, body: NewSchedule) {
  const made = await dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/schedules', { params, body }),
  );
  return { ...made, ...openSchedule(world, owner, made.id) };
}

export async function schedulesOf({ api, workspaceId }: Person, bot: { id: string }) {
  const params = { path: { workspaceId }, query: { bot: bot.id } };
  return (await dataOf(api.GET('/api/workspaces/{workspaceId}/schedules', { params }))).items;
}

export function openSchedule(world: Cluster, owner: Person, scheduleId: string) {
  const { api, workspaceId } = owner;
  const params = { path: { workspaceId, scheduleId } };
  const schedule = {
    params,
    show: () => dataOf(api.GET(ONE, { params })),
    change: (body: ScheduleChange) => dataOf(api.PATCH(ONE, { params, body })),
    run: () => dataOf(api.POST(`${ONE}/run`, { params })),
    pause: () => dataOf(api.POST(`${ONE}/pause`, { params })),
    resume: () => dataOf(api.POST(`${ONE}/resume`, { params })),
    /** Oldest first. */
    history: async () => (await dataOf(api.GET(`${ONE}/history`, { params }))).items.reverse(),
    async reaches(...states: string[]) {
      await expect
        .poll(async () => (await schedule.history()).map(({ state }) => state), { interval: 100 })
        .toEqual(states);
      return schedule.history();
    },
    /** What it has delivered in the workspace. */
    async results() {
      const { conversationId } = await schedule.show();
      return conversationId ? (await openChat(owner, conversationId).runs()).map(({ reply }) => reply) : [];
    },
    /** Moves its due time into the past, and waits until a worker has taken it. */
    async comeDue(ago = '0 seconds') {
      await world.sql(
        `UPDATE schedules SET next_at = date_trunc('second', now()) - $2::interval WHERE id = $1`,
        [scheduleId, ago],
      );
      // Any edit sets the alarm, which spares the wait for a sweep.
      await schedule.resume().catch(() => {});
      const stillDue = () =>
        world.sql('SELECT FROM schedules WHERE id = $1 AND next_at <= now()', [scheduleId]);
      await eventually(async () => expect(await stillDue()).toEqual([]));
    },
  };
  return schedule;
}

export async function noticesOf({ api, workspaceId }: Person) {
  const { items } = await dataOf(
    api.GET('/api/workspaces/{workspaceId}/notices', { params: { path: { workspaceId } } }),
  );
  return items.map(({ title }) => title);
}
