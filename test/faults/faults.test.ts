import { writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { audit, installWitness, unfinishedWork } from './audit.ts';
import { combinedRounds, type Fault, FAULTS } from './faults.ts';
import { chance, plan, shuffled } from './plan.ts';
import { recoveryTable, type Round } from './report.ts';
import { startRig } from './rig.ts';
import { startTraffic } from './traffic.ts';

test(
  `${plan.bots} bots lose and repeat nothing while every part fails (seed ${plan.seed})`,
  async () => {
    const rig = await startRig();
    onTestFinished(async () => {
      if (process.env.FAULTS_LOG) writeFileSync(process.env.FAULTS_LOG, rig.world.log());
      await rig.close();
    }, 120_000);
    await installWitness(rig);
    const traffic = await startTraffic(rig);
    onTestFinished(() => traffic.close());

    /** Until every bot has answered a message that was sent after this moment. */
    async function answersSince(moment: number, message: string) {
      traffic.state.timedFrom = moment;
      const state = () => [...traffic.state.unexpected, ...traffic.silentSince(moment)];
      await expect.poll(state, { ...plan.patiently, message }).toEqual([]);
    }

    const rounds: Round[] = [];
    async function play(faults: Fault[]) {
      const round = String(rounds.length);
      const names = faults.map(({ name }) => name).join(', ') || 'none';
      await delay(chance(`calm ${round}`) * 1000);
      const began = performance.now();
      const mends = await Promise.all(faults.map((fault) => fault.strike(rig, round)));
      const struck = performance.now();
      await answersSince(struck, names);
      rounds.push({
        faults: names,
        outageSeconds: (struck - began) / 1000,
        recoverySeconds: (performance.now() - struck) / 1000,
        load: loadavg()[0]!,
      });
      if (plan.isLong) console.log(rounds.at(-1));
      await Promise.all(mends.map(async (mend) => mend?.()));
    }

    await answersSince(1, 'before any fault');
    const until = performance.now() + plan.seconds * 1000;
    for (let pass = 0; pass === 0 || performance.now() < until; pass++) {
      // The round with no fault shows how long answering takes anyway.
      const alone = plan.isLong ? [[], ...shuffled(FAULTS, `alone ${pass}`).map((fault) => [fault])] : [];
      for (const faults of [...alone, ...combinedRounds(`rounds ${pass}`)])
        if (pass === 0 || performance.now() < until) await play(faults);
    }

    traffic.state.talking = false;
    await expect.poll(traffic.stillTalking, plan.patiently).toBe(0);
    await expect.poll(() => unfinishedWork(rig), plan.patiently).toEqual([]);
    const { violations, counts } = await audit(rig, traffic);
    console.log(`${recoveryTable(rounds)}\n\n${JSON.stringify(counts, null, plan.isLong ? 2 : 0)}`);
    expect(Object.entries(violations).filter(([, found]) => found.length > 0)).toEqual([]);
    expect(Math.min(counts.moves, counts.writes, counts.historiesChecked)).toBeGreaterThan(0);
  },
  plan.patiently.timeout * 8 + plan.seconds * 1000,
);
