import { applyDecorators, Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';

/** A place where features plug into a library that must not import them. */
export interface ExtensionPoint<Extension> {
  readonly classes: Set<abstract new (...args: never[]) => Extension>;
}

export function extensionPoint<Extension>(): ExtensionPoint<Extension> {
  return { classes: new Set() };
}

/** Makes a provider an extension. It counts in the processes whose modules provide it. */
export function Extends<Extension>(
  point: ExtensionPoint<Extension>,
): (target: new (...args: never[]) => Extension) => void {
  return (target) => {
    point.classes.add(target);
    applyDecorators(Injectable())(target);
  };
}

@Injectable()
export class Extensions {
  private readonly found = new Map<ExtensionPoint<unknown>, unknown[]>();

  constructor(private readonly discovery: DiscoveryService) {}

  /** Call it from `onModuleInit` onwards: in a constructor, other providers may not exist yet. */
  of<Extension>(point: ExtensionPoint<Extension>): readonly Extension[] {
    let instances = this.found.get(point);
    if (!instances) {
      instances = this.discovery
        .getProviders()
        .filter((provider) => point.classes.has(provider.metatype as never))
        .map((provider): unknown => provider.instance);
      this.found.set(point, instances);
    }
    return instances as Extension[];
  }
}
