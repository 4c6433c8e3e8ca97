import { Module } from '@nestjs/common';
import { AccountsModule } from '#accounts';
import { Identities } from './identities.ts';
import { Providers } from './providers.ts';
import { SsoFlow } from './sso-flow.ts';
import { SsoController } from './sso.controller.ts';

@Module({
  imports: [AccountsModule],
  controllers: [SsoController],
  providers: [Identities, Providers, SsoFlow],
})
export class SsoApiModule {}
