import { Body, Controller, Delete, Get, Param, Put } from '@nestjs/common';
import { Cap, CapState } from '#contracts/usage';
import { Requires, Returns, ReturnsNothing } from '#http';
import { CapService } from './cap.service.ts';
import { InstallationCap } from './installation-cap.ts';

@Controller('api/admin/cap')
export class InstallationCapController {
  constructor(private readonly cap: InstallationCap) {}

  @Get()
  @Requires('admin', { operator: true })
  @Returns(CapState)
  read(): Promise<CapState> {
    return this.cap.read();
  }

  @Put()
  @Requires('admin', { operator: true })
  @Returns(CapState)
  set(@Body({ schema: Cap }) cap: Cap): Promise<CapState> {
    return this.cap.set(cap);
  }

  @Delete()
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  clear(): Promise<void> {
    return this.cap.clear();
  }
}

/** The operator's cap on what one workspace takes of the included models. */
@Controller('api/admin/workspaces/:workspaceId/allowance')
export class AllowanceController {
  constructor(private readonly caps: CapService) {}

  @Get()
  @Requires('admin', { operator: true })
  @Returns(CapState)
  async read(@Param('workspaceId') id: string): Promise<CapState> {
    return this.caps.read(await this.caps.allowanceOf(id));
  }

  @Put()
  @Requires('admin', { operator: true })
  @Returns(CapState)
  async set(@Param('workspaceId') id: string, @Body({ schema: Cap }) cap: Cap): Promise<CapState> {
    return this.caps.set(await this.caps.allowanceOf(id), cap);
  }

  @Delete()
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  async clear(@Param('workspaceId') id: string): Promise<void> {
    await this.caps.clear(await this.caps.allowanceOf(id));
  }
}
