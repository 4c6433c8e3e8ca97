import { Body, Controller, Get, Ip, Post } from '@nestjs/common';
import {
  BothFactors,
  RecoveryCodes,
  SecondFactorConfirmation,
  SecondFactorSecret,
  SecondFactorStart,
  SecondFactorStatus,
} from '#contracts/second-factor';
import { type Actor, CurrentActor, Requires, Returns, ReturnsNothing } from '#http';
import { SecondFactorService } from './second-factor.service.ts';

@Controller('api/me/second-factor')
export class SecondFactorController {
  constructor(private readonly factors: SecondFactorService) {}

  @Get()
  @Requires('account:read')
  @Returns(SecondFactorStatus)
  status(@CurrentActor() { userId }: Actor): Promise<SecondFactorStatus> {
    return this.factors.status(userId);
  }

  @Post()
  @Requires('account:write')
  @Returns(SecondFactorSecret, 201)
  start(
    @CurrentActor() actor: Actor,
    @Body({ schema: SecondFactorStart }) { password }: SecondFactorStart,
    @Ip() address: string,
  ): Promise<SecondFactorSecret> {
    return this.factors.start(actor, password, address);
  }

  @Post('confirm')
  @Requires('account:write')
  @Returns(RecoveryCodes)
  confirm(
    @CurrentActor() actor: Actor,
    @Body({ schema: SecondFactorConfirmation }) { code }: SecondFactorConfirmation,
  ): Promise<RecoveryCodes> {
    return this.factors.confirm(actor, code);
  }

  @Post('recovery-codes')
  @Requires('account:write')
  @Returns(RecoveryCodes)
  renewRecoveryCodes(
    @CurrentActor() actor: Actor,
    @Body({ schema: BothFactors }) proof: BothFactors,
    @Ip() address: string,
  ): Promise<RecoveryCodes> {
    return this.factors.renewRecoveryCodes(actor, proof, address);
  }

  @Post('remove')
  @Requires('account:write')
  @ReturnsNothing()
  remove(
    @CurrentActor() actor: Actor,
    @Body({ schema: BothFactors }) proof: BothFactors,
    @Ip() address: string,
  ): Promise<void> {
    return this.factors.remove(actor, proof, address);
  }
}
