import { Module } from '@nestjs/common';
import { BotsModule } from '#bots';
import { ConnectionsModule } from '#connections';
import { HomesWorkerModule } from '#homes';
import { handleBotCall } from '#leases';
import { RunsWorkerModule } from '#runs';
import { Exporter } from './exporter.ts';
import { HistoryImporter } from './history-importer.ts';
import { Importer } from './importer.ts';
import { McpServersPart } from './mcp-servers.part.ts';
import { exportBot, importBot } from './transfer-calls.ts';
import { TransferController } from './transfer.controller.ts';
import { VariablesPart } from './variables.part.ts';

@Module({ imports: [BotsModule], controllers: [TransferController] })
export class TransferApiModule {}

@Module({
  imports: [BotsModule, ConnectionsModule, HomesWorkerModule, RunsWorkerModule],
  providers: [
    Exporter,
    HistoryImporter,
    Importer,
    McpServersPart,
    VariablesPart,
    handleBotCall(importBot, Importer, (importer, bot, _, archive) => importer.import(bot, archive)),
    handleBotCall(exportBot, Exporter, (exporter, bot) => exporter.export(bot)),
  ],
})
export class TransferWorkerModule {}
