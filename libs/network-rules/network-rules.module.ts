import { Module } from '@nestjs/common';
import { ActivityModule } from '#activity';
import { ApprovalsModule, ApprovalsWorkerModule } from '#approvals';
import { BotsModule } from '#bots';
import { HostRequests } from './host-requests.ts';
import { NetworkAccess } from './network-access.ts';
import { NetworkRuleController } from './network-rule.controller.ts';
import { PackageHosts } from './package-hosts.ts';
import { HostDecisions, NetworkRuleService } from './stored-rules.ts';

@Module({
  imports: [ApprovalsModule, BotsModule],
  controllers: [NetworkRuleController],
  providers: [HostDecisions, NetworkRuleService],
})
export class NetworkRulesApiModule {}

@Module({
  imports: [ActivityModule, ApprovalsModule, ApprovalsWorkerModule],
  providers: [HostDecisions, HostRequests, NetworkAccess, PackageHosts],
  exports: [NetworkAccess],
})
export class NetworkRulesWorkerModule {}
