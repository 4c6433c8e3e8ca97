import { readdirSync } from 'node:fs';
import type { Person } from './accounts.ts';
import type { World } from './world.ts';

/** What `resources/<path parameter>.ts` exports, so that the access test can call routes that have it. */
export interface Resource {
  /** `everyone` is for a parameter that names nothing of a workspace's, such as a catalog entry. */
  visibleTo: 'owner' | 'admins' | 'workspace' | 'everyone';
  /** Makes one for `scene.owner`, who is an admin, and returns the parameter's value. */
  create(scene: Scene): Promise<string>;
}

export async function loadResources(): Promise<Map<string, Resource>> {
  const folder = new URL('resources/', import.meta.url);
  const resources = new Map<string, Resource>();
  for (const file of readdirSync(folder)) {
    resources.set(file.replace(/\.ts$/, ''), (await import(new URL(file, folder).href)).resource);
  }
  return resources;
}

/** One person's resources, each made when it is first needed. */
export class Scene {
  readonly #made = new Map<string, Promise<string>>();

  constructor(
    readonly world: World,
    readonly owner: Person,
    private readonly resources: Map<string, Resource>,
  ) {}

  need(param: string): Promise<string> {
    const resource = this.resources.get(param);
    if (!resource) throw new Error(`Add test/support/resources/${param}.ts.`);
    const made = this.#made.get(param) ?? resource.create(this);
    this.#made.set(param, made);
    return made;
  }

  /** The `params` of a request in the owner's workspace. */
  async params<Param extends string = never>(...needed: Param[]) {
    const values = await Promise.all(needed.map(async (param) => [param, await this.need(param)]));
    return {
      path: { ...(Object.fromEntries(values) as Record<Param, string>), workspaceId: this.owner.workspaceId },
    };
  }
}
