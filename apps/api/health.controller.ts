import { Controller, Get } from '@nestjs/common';
import { z } from 'zod';
import { SystemDb } from '#db';
import { unavailable } from '#errors';
import { Public, Returns } from '#http';
import { Valkey } from '#queue';

const Healthy = z.object({ ok: z.literal(true) });
type Healthy = z.infer<typeof Healthy>;

@Controller()
export class HealthController {
  constructor(
    private readonly db: SystemDb,
    private readonly valkey: Valkey,
  ) {}

  @Get('healthz')
  @Public()
  @Returns(Healthy)
  alive(): Healthy {
    return { ok: true };
  }

  @Get('readyz')
  @Public()
  @Returns(Healthy)
  async ready(): Promise<Healthy> {
    await Promise.all([
      answers('Postgres', this.db.installation.$queryRaw`SELECT 1`),
      answers('Valkey', this.valkey.client.ping()),
    ]);
    return { ok: true };
  }
}

function answers(name: string, probe: Promise<unknown>): Promise<unknown> {
  return probe.catch((error: unknown) => {
    throw unavailable('not_ready', `${name} does not answer.`, `Check that ${name} is running.`, error);
  });
}
