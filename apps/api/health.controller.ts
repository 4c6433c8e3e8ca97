import { Controller, Get } from '@nestjs/common';
import { z } from 'zod';
import { Public, Returns } from '#http';
import { Monitor } from '#metrics';

const Healthy = z.object({ ok: z.literal(true) });
type Healthy = z.infer<typeof Healthy>;

@Controller()
export class HealthController {
  constructor(private readonly monitor: Monitor) {}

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
    await this.monitor.requireReady();
    return { ok: true };
  }
}
