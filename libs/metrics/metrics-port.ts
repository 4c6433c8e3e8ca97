import { once } from 'node:events';
import { createServer } from 'node:http';
import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { z } from 'zod';
import { Settings } from '#platform';
import { Monitor } from './monitor.ts';

const PortSettings = z.object({
  ROOST_METRICS_HOST: z.string().default('127.0.0.1'),
  ROOST_METRICS_PORT: z.coerce.number().int().min(1).max(65_535).optional(),
});

/** The API's metrics have a port of their own, so that no reverse proxy publishes them by accident. */
@Injectable()
export class MetricsPort implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly server = createServer((request, response) => {
    if (!this.monitor.serve(request, response)) response.writeHead(404).end();
  });

  constructor(
    private readonly monitor: Monitor,
    private readonly settings: Settings,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { ROOST_METRICS_HOST: host, ROOST_METRICS_PORT: port } = this.settings.read(PortSettings);
    if (port) await once(this.server.listen(port, host), 'listening');
  }

  onApplicationShutdown(): void {
    this.server.close().closeAllConnections();
  }
}
