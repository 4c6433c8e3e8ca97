import { setTimeout as delay } from 'node:timers/promises';
import { connect, createBot } from '../bots.ts';
import { startEcho } from '../echo.ts';
import { type Figure, within } from '../figure.ts';
import type { Installation } from '../installation.ts';
import { median, pssMegabytes } from '../measure.ts';
import { ask } from '../turn.ts';

const MINUTES = Number(process.env.ROOST_BENCH_SOAK_MINUTES ?? 30);
const PACE_MS = 1000;
const MESSAGES_PER_BOT = 8;
const LARGE_RESULT_BYTES = 1_000_000;
const PLOTTED_POINTS = 200;

/**
 * A message a second. Each bot is made, woken twice, and left asleep. It calls a tool in every other turn, and every other
 * result is large.
 */
export async function soak(roost: Installation): Promise<Figure[]> {
  await using echo = await startEcho();
  const connectionId = await connect(roost, 'soak', { url: echo.url });
  const roles = (['api', 'worker'] as const).map((role) => ({
    role,
    pid: roost.pidOf(role),
    samples: [] as number[],
  }));
  const end = performance.now() + MINUTES * 60_000;
  let [sent, conversations] = [0, 0];
  for (; performance.now() < end; conversations++) {
    using bot = await createBot(roost, [connectionId]);
    for (let turn = 1; turn <= MESSAGES_PER_BOT && performance.now() < end; turn++, sent++) {
      const input = { text: 'soaked', pad: turn % 4 === 1 ? LARGE_RESULT_BYTES : 0 };
      const call = turn % 2 ? { name: 'mcp__soak__echo', input } : undefined;
      const [{ answer }] = await Promise.all([ask(bot.send, { call }), delay(PACE_MS)]);
      if (call && !answer.output?.includes('soaked')) throw new Error(`A wrong result: ${answer.output}`);
      if (turn % (MESSAGES_PER_BOT / 2) === 0) await bot.sleep();
      for (const { pid, samples } of roles) samples.push(pssMegabytes([pid]));
    }
  }
  // The first third is left out, since heaps and caches are still growing to their working size.
  const sixth = (samples: number[], n: number): number =>
    median(samples.slice((samples.length * (n - 1)) / 6, (samples.length * n) / 6));
  return roles.map(({ role, samples }) => ({
    work: `Memory of the ${role === 'api' ? 'API' : role} after ${MINUTES} minutes and ${sent.toLocaleString('en')} messages in ${conversations} conversations`,
    unit: 'MB',
    ours: sixth(samples, 6),
    peer: { name: 'A third of the way in', value: sixth(samples, 3) },
    target: within(1.1),
    course: samples.filter((_, index) => index % Math.ceil(samples.length / PLOTTED_POINTS) === 0),
  }));
}
