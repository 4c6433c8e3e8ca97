import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Redis } from 'ioredis';
import { Log, Settings } from '#platform';

/** Holds queues and live streams only. While it is away, commands fail at once instead of piling up. */
@Injectable()
export class Valkey implements OnModuleInit, OnApplicationShutdown {
  readonly client: Redis;
  readonly subscriber: Redis;

  constructor(settings: Settings, log: Log) {
    const options = {
      lazyConnect: true,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      commandTimeout: 10_000,
    };
    this.client = new Redis(settings.valkeyUrl, options);
    this.subscriber = new Redis(settings.valkeyUrl, { ...options, autoResubscribe: false });
    for (const connection of [this.client, this.subscriber]) {
      connection.on('error', (error) => log.warn('Valkey is not reachable', { error }));
    }
  }

  async onModuleInit(): Promise<void> {
    await Promise.all([this.client.connect(), this.subscriber.connect()]);
  }

  onApplicationShutdown(): void {
    this.client.disconnect();
    this.subscriber.disconnect();
  }
}
