import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { parseAuthority } from '#net';
import { commaList, Settings } from '#platform';
import { packageSources } from '#toolchain';
import { isListed, readListEntry } from './hosts.ts';

const Named = z.object({ ROOST_PACKAGE_HOSTS: commaList });

/** The hosts that installing a package needs: those of the operator's npm and pip, and any that the operator names. */
@Injectable()
export class PackageHosts {
  private readonly named: string[];

  constructor(settings: Settings) {
    this.named = settings.read(Named).ROOST_PACKAGE_HOSTS.map(readListEntry);
  }

  async includes(host: string): Promise<boolean> {
    return (
      isListed(this.named, host) ||
      (await packageSources()).hosts.some((index) => parseAuthority(index).host === host)
    );
  }
}
