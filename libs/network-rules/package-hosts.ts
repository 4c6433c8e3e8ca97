import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { commaList, Settings } from '#platform';
import { readListEntry } from './hosts.ts';

const Named = z.object({ ROOST_PACKAGE_HOSTS: commaList });

/** The hosts that installing a package needs. */
@Injectable()
export class PackageHosts {
  private readonly named: string[];

  constructor(settings: Settings) {
    this.named = settings.read(Named).ROOST_PACKAGE_HOSTS.map(readListEntry);
  }

  list(): Promise<string[]> {
    return Promise.resolve(this.named);
  }
}
