import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Tx } from '#db';
import { Catalog, type McpTool, type SavedTools } from '#mcp-client';
import { type ConnectionRow, infoOf } from './connection-info.ts';

/** Naming and rewriting a long list is the slow part of a wake. Sized by the length of the stored text. */
const described = new LRUCache<string, readonly McpTool[]>({ maxSize: 16_000_000 });

export async function savedOffer(tx: Tx, connectionId: string): Promise<string | undefined> {
  return (await tx.connectionTools.findUnique({ where: { connectionId } }))?.offer;
}

export function describeOffer(row: ConnectionRow, offer: SavedTools): readonly McpTool[] {
  const { alias, options } = infoOf(row);
  return new Catalog(alias, offer, options.tools).all;
}

/** A connection's tools as last listed, with those that its filter hides (`exposed: false`). */
export async function savedTools(tx: Tx, row: ConnectionRow): Promise<readonly McpTool[]> {
  if (!row.toolsDigest) return [];
  const key = JSON.stringify([row.id, row.name, row.toolsDigest, row.options]);
  const known = described.get(key);
  if (known) return known;
  const offer = await savedOffer(tx, row.id);
  if (!offer) return [];
  const tools = describeOffer(row, JSON.parse(offer) as SavedTools);
  // A newer list may have been stored since the row was read.
  if (digestOf(offer) === row.toolsDigest) described.set(key, tools, { size: offer.length });
  return tools;
}

export function digestOf(offer: string): string {
  return hash('sha256', offer);
}

export function countExposed(tools: readonly McpTool[]): number {
  return tools.filter((tool) => tool.exposed).length;
}
