import { Module } from '@nestjs/common';
import { NoticesModule } from '#notices';
import { CapController } from './cap.controller.ts';
import { CapService } from './cap.service.ts';
import { InstallationCap } from './installation-cap.ts';
import { Meter, ReservationSweep } from './meter.ts';
import { AllowanceController, InstallationCapController } from './operator-cap.controller.ts';
import { SpendingCaps } from './spending-caps.ts';
import { UsageController } from './usage.controller.ts';
import { UsageExport } from './usage-export.ts';
import { UsageReport } from './usage-report.ts';

@Module({
  imports: [NoticesModule],
  providers: [InstallationCap, SpendingCaps],
  exports: [InstallationCap, SpendingCaps],
})
export class UsageModule {}

@Module({
  imports: [UsageModule],
  controllers: [AllowanceController, CapController, InstallationCapController, UsageController],
  providers: [CapService, UsageExport, UsageReport],
})
export class UsageApiModule {}

@Module({ imports: [NoticesModule, UsageModule], providers: [Meter, ReservationSweep], exports: [Meter] })
export class UsageWorkerModule {}
