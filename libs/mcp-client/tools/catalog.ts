import { createHash } from 'node:crypto';
import type { Tool, ToolAnnotations } from '@modelcontextprotocol/client';
import { canonicalJson, isObject, type JsonObject, textOf } from '../json.ts';
import type { SavedTools } from '../ports.ts';
import type { ToolFilter } from '../server-entry.ts';
import { type MirroredParameter, mirroredParameters } from '../transport/routing-headers.ts';
import { matchesFilter, matchesGlob } from './filter.ts';
import { localToolNames, toolPrefix } from './names.ts';
import { rewriteSchema } from './schema.ts';
import { type Wrapper, WRAPPERS } from './wrappers.ts';

/** Plain data. Its text is the server's own, so escape it wherever it is shown. */
export interface McpTool {
  /** The server's own name for it. */
  name: string;
  /** `registeredAs` without the prefix, for an agent that adds the prefix itself. */
  localName: string;
  /** `mcp__<server>__<tool>`, in at most 64 safe characters. */
  registeredAs: string;
  title: string | undefined;
  description: string;
  /** Rewritten for strict model providers. */
  inputSchema: JsonObject;
  annotations: ToolAnnotations;
  /** The server's own claim. */
  readOnly: boolean;
  /** Stands for a resource or prompt request. */
  wrapper: boolean;
  /** Passes the entry's filter. */
  exposed: boolean;
  /** Changes with anything in the definition that a model or a policy reads. */
  fingerprint: string;
  /** As the server sent it. */
  definition: Tool;
}

export interface Callable {
  tool: McpTool;
  wrapper: Wrapper | undefined;
  mirrored: MirroredParameter[];
}

/** A server's offer, named and filtered. */
export class Catalog {
  readonly all: McpTool[] = [];
  readonly exposed: McpTool[];
  /** Remarks on the filter, for whoever wrote it. */
  readonly notes: string[];
  private readonly callable = new Map<string, Callable>();

  constructor(alias: string, offer: SavedTools, filter: ToolFilter | undefined) {
    const items = offer.tools.map((definition): [Tool, Wrapper?] => [definition]);
    const own = new Set(offer.tools.map(({ name }) => name));
    for (const wrapper of WRAPPERS.filter(({ capability }) => offer[capability])) {
      let { name } = wrapper.definition;
      while (own.has(name)) name = `mcp_${name}`;
      items.push([{ ...wrapper.definition, name }, wrapper]);
    }
    // Hidden tools are named too, so that changing the filter renames nothing.
    const localNames = localToolNames(
      alias,
      items.map(([{ name }]) => name),
    );
    for (const [definition, wrapper] of items) {
      const localName = localNames.get(definition.name)!;
      const tool: McpTool = {
        name: definition.name,
        localName,
        registeredAs: toolPrefix(alias) + localName,
        ...describe(definition),
        wrapper: wrapper !== undefined,
        exposed: wrapper
          ? exposesWrapper(filter, wrapper, definition.name)
          : matchesFilter(filter, definition.name),
      };
      this.all.push(tool);
      if (!tool.exposed) continue;
      const callable = { tool, wrapper, mirrored: mirroredParameters(definition.inputSchema) ?? [] };
      this.callable.set(tool.name, callable).set(localName, callable);
    }
    this.exposed = this.all.filter((tool) => tool.exposed);
    this.notes = notesOn(filter, this.all);
  }

  /** By the server's name for it or by its local name. A hidden tool is not found. */
  find(name: string): Callable | undefined {
    return this.callable.get(name);
  }

  sameAs(other: Catalog | undefined): boolean {
    const theirs = new Set(other?.all.map((tool) => tool.fingerprint));
    return other?.all.length === this.all.length && this.all.every((tool) => theirs.has(tool.fingerprint));
  }
}

function describe(
  definition: Tool,
): Omit<McpTool, 'name' | 'localName' | 'registeredAs' | 'wrapper' | 'exposed'> {
  const { name, title, description, inputSchema, outputSchema } = definition;
  const annotations: ToolAnnotations = isObject(definition.annotations) ? definition.annotations : {};
  const read = canonicalJson({ name, title, description, inputSchema, outputSchema, annotations });
  return {
    title: textOf(title) ?? textOf(annotations.title),
    description: textOf(description) ?? '',
    inputSchema: rewriteSchema(inputSchema),
    annotations,
    readOnly: annotations.readOnlyHint === true,
    fingerprint: createHash('sha256').update(read).digest('hex'),
    definition,
  };
}

/** Wrappers have their own switches, so choosing among a server's tools does not remove them. */
function exposesWrapper(filter: ToolFilter | undefined, wrapper: Wrapper, name: string): boolean {
  if (filter?.[wrapper.capability] === false) return false;
  return filter?.include ? filter.include.length > 0 : matchesFilter(filter, name);
}

function notesOn(filter: ToolFilter | undefined, tools: McpTool[]): string[] {
  if (filter?.include?.length === 0)
    return ['tools.include is an empty list, so this filter exposes no tool.'];
  const key = filter?.include ? 'include' : 'exclude';
  const notes = (filter?.[key] ?? [])
    .filter((pattern) => !tools.some(({ name }) => matchesGlob(pattern, name)))
    .map((pattern) => `${JSON.stringify(pattern)} in tools.${key} matches none of the server's tools.`);
  return filter?.include && filter.exclude?.length
    ? [...notes, 'tools.exclude is ignored, because tools.include is given.']
    : notes;
}
