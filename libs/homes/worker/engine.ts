import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Piscina } from 'piscina';
import { type ErrorDetails, RoostError } from '#errors';
import { HermesHost } from '#hermes';
import { type ObjectStore, openStore, type StoreLocation, StoreSettings } from '#object-store';
import { Settings } from '#platform';
import { ConfinedFolder, giveToSandboxUser } from '#sandbox';
import { packagePath } from '#toolchain';
import type { Task, Tasks } from '../engine/thread.ts';
import type { OpenHome } from './open-home.ts';

const SCRATCH = 'scratch';

/** The worker's side of the snapshot thread. */
@Injectable()
export class Engine implements OnModuleInit, OnApplicationShutdown {
  /** On the homes' disk, and emptied when the worker starts. */
  readonly scratchFolder: string;
  private readonly location: StoreLocation;
  private opened: Promise<ObjectStore> | undefined;
  private readonly thread = new Piscina<Task, { output?: unknown; error?: ErrorDetails }>({
    filename: packagePath('dist/server/snapshot-thread.js'),
    minThreads: 0,
    maxThreads: 1,
    concurrentTasksPerWorker: 32,
    idleTimeout: 3_600_000,
    atomics: 'disabled',
    recordTiming: false,
  });

  constructor(
    private readonly host: HermesHost,
    private readonly settings: Settings,
  ) {
    this.location = settings.read(StoreSettings);
    this.scratchFolder = join(settings.dataDir, SCRATCH);
  }

  async onModuleInit(): Promise<void> {
    await new ConfinedFolder(this.settings.dataDir).remove(SCRATCH);
    mkdirSync(this.scratchFolder, { mode: 0o700 });
    await giveToSandboxUser(this.scratchFolder);
  }

  onApplicationShutdown(): Promise<void> {
    return this.thread.destroy();
  }

  store(): Promise<ObjectStore> {
    return (this.opened ??= openStore(this.location));
  }

  async run<Name extends keyof Tasks>(
    { bot: { botId }, key }: OpenHome,
    name: Name,
    input: Parameters<Tasks[Name]>[2],
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    const homePath = this.host.home(botId).path;
    const { output, error } = await this.thread.run({
      name,
      location: this.location,
      botId,
      key,
      homePath,
      input,
    });
    if (error) throw new RoostError(error);
    return output as Awaited<ReturnType<Tasks[Name]>>;
  }
}
