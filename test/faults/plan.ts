import { hash } from 'node:crypto';
import { z } from 'zod';

const env = z
  .object({
    FAULTS_SEED: z.string().default('1'),
    FAULTS_BOTS: z.coerce.number().int().min(2).default(4),
    FAULTS_SECONDS: z.coerce.number().min(0).default(0),
    FAULTS_LEASE_SECONDS: z.coerce.number().min(2).optional(),
  })
  .parse(process.env);

const isLong = env.FAULTS_SECONDS > 0;

export const plan = {
  seed: env.FAULTS_SEED,
  bots: env.FAULTS_BOTS,
  seconds: env.FAULTS_SECONDS,
  isLong,
  leaseSeconds: env.FAULTS_LEASE_SECONDS ?? (isLong ? 30 : 4),
  /** The longest pause between a bot's messages. It grows with the bots, so that the load stays about the same. */
  pauseMs: isLong ? env.FAULTS_BOTS * 400 : 1000,
  /** Only a Roost that is stuck should reach it, however busy the machine is. */
  patiently: { timeout: isLong ? 600_000 : 240_000, interval: 100 },
};

/** From 0 up to 1. Each choice has a name, so it does not depend on the order in which choices are made. */
export function chance(name: string) {
  return hash('sha256', `${plan.seed} ${name}`, 'buffer').readUInt32BE() / 2 ** 32;
}

export function shuffled<Item>(items: Item[], name: string) {
  return items
    .map((item, index) => ({ item, lot: chance(`${name} ${index}`) }))
    .sort((a, b) => a.lot - b.lot)
    .map(({ item }) => item);
}
