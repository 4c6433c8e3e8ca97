import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { collectDefaultMetrics } from 'prom-client';
import { SystemDb } from '#db';
import { messageOf, unavailable } from '#errors';
import { extensionPoint, Extensions, Log } from '#platform';
import { Valkey } from '#queue';
import { metrics, registry } from './instruments.ts';

/** Sets gauges just before a scrape, so that they cost nothing where nobody looks. */
export interface MetricCollector {
  collect(): Promise<void> | void;
}

/** Throws if this process should get no new work. */
export interface ReadinessCheck {
  requireReady(): void;
}

export const metricCollectors = extensionPoint<MetricCollector>();
export const readinessChecks = extensionPoint<ReadinessCheck>();

/** Scrapes within this time share one reading, so that a busy scraper is no load on Postgres. */
const FRESH_MS = 500;

/** Health, readiness and metrics, as the API and workers both give them. */
@Injectable()
export class Monitor {
  private reading: { text: Promise<string>; staleAt: number } | undefined;

  constructor(
    private readonly db: SystemDb,
    private readonly valkey: Valkey,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  async requireReady(): Promise<void> {
    for (const check of this.extensions.of(readinessChecks)) check.requireReady();
    await Promise.all(this.probe());
  }

  /** False if the request is for something else. */
  serve(request: IncomingMessage, response: ServerResponse): boolean {
    const answer = this.answer(request.url?.split('?')[0]);
    answer?.then(
      (text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text),
      (error: unknown) =>
        response.writeHead(503, { 'content-type': 'text/plain' }).end(`${messageOf(error)}\n`),
    );
    return answer !== undefined;
  }

  private answer(path: string | undefined): Promise<string> | undefined {
    if (path === '/healthz') return Promise.resolve('ok\n');
    if (path === '/readyz') return this.requireReady().then(() => 'ok\n');
    if (path !== '/metrics') return undefined;
    // Only from the first scrape, because the measure of event-loop lag keeps a timer going.
    if (!this.reading) collectDefaultMetrics({ register: registry });
    if (!this.reading || performance.now() > this.reading.staleAt) {
      const reading = { text: this.read(), staleAt: Infinity };
      const expire = (): void => void (reading.staleAt = performance.now() + FRESH_MS);
      reading.text.then(expire, expire);
      this.reading = reading;
    }
    return this.reading.text;
  }

  private async read(): Promise<string> {
    metrics.freeMemory.set(process.availableMemory());
    const collecting = this.extensions.of(metricCollectors).map(async (collector) => collector.collect());
    for (const result of await Promise.allSettled([...this.probe(), ...collecting])) {
      if (result.status === 'rejected') this.log.warn('a metric is out of date', { error: result.reason });
    }
    return registry.metrics();
  }

  private probe(): Promise<void>[] {
    return [
      answers('Postgres', this.db.installation.$queryRaw`SELECT 1`),
      answers('Valkey', this.valkey.client.ping()),
    ];
  }
}

async function answers(name: string, probe: Promise<unknown>): Promise<void> {
  const up = metrics.dependencyUp.labels(name.toLowerCase());
  try {
    await probe;
    up.set(1);
  } catch (error) {
    up.set(0);
    throw unavailable('not_ready', `${name} does not answer.`, `Check that ${name} is running.`, error);
  }
}
