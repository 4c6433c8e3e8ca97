import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { NestFactory } from '@nestjs/core';
import type { Log, Settings } from '#platform';
import { ApiModule } from './api.module.ts';
import { describeApi } from './openapi.ts';

// A preview constructs no provider, so it needs neither settings nor a database.
const module = ApiModule.for({} as Settings, {} as Log);
const app = await NestFactory.create(module, { preview: true, logger: ['error'] });
const [file = 'openapi.json'] = process.argv.slice(2);
mkdirSync(dirname(file), { recursive: true });
writeFileSync(file, JSON.stringify(describeApi(app), null, 2));
