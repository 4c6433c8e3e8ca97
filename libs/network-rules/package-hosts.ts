import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { canonicalHost } from '#net';
import { commaList, Log, Settings } from '#platform';
import { ensureAgentPrograms, readPackageIndexes } from '#toolchain';
import { readListEntry } from './hosts.ts';

const Named = z.object({ ROOST_PACKAGE_HOSTS: commaList });

/** The hosts that installing a package needs: those of the operator's npm and pip, and any that the operator names. */
@Injectable()
export class PackageHosts {
  private readonly named: string[];
  private hosts: Promise<string[]> | undefined;

  constructor(
    private readonly log: Log,
    settings: Settings,
  ) {
    this.named = settings.read(Named).ROOST_PACKAGE_HOSTS.map(readListEntry);
  }

  list(): Promise<string[]> {
    return (this.hosts ??= this.learn());
  }

  private async learn(): Promise<string[]> {
    const { npm, python } = await readPackageIndexes(await ensureAgentPrograms((line) => this.log.info(line)));
    return [...this.named, ...[npm, python].flatMap((index) => (index?.hostname ? [canonicalHost(index.hostname)] : []))];
  }
}
