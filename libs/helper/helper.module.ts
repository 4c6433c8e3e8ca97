import { Module } from '@nestjs/common';
import { Helper } from './helper.ts';
import { McpRoute } from './mcp-route.ts';
import { RoostToolEndpoint } from './roost-tools.ts';

@Module({ providers: [Helper, McpRoute, RoostToolEndpoint], exports: [Helper] })
export class HelperModule {}
