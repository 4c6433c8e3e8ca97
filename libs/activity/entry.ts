import type { ActivityKind } from '#contracts/activity';

export interface NewEntry {
  workspaceId: string;
  kind: ActivityKind;
  /** The tool, the host, or what was asked or changed. */
  name: string;
  /** One word, such as `succeeded` or `refused`. */
  outcome: string;
  /** Its owner sees the entry. */
  botId?: string | undefined;
  /** Sees it too: whoever acted, or the owner of the connection. */
  userId?: string | undefined;
  /** Who did it and from where, if a person did. */
  actor?: string;
  conversationId?: string | null | undefined;
  runId?: string | null | undefined;
  /** Text or JSON, such as a call's arguments. It is redacted and cut. */
  detail?: unknown;
}

/** An entry with its time, and nothing large or secret left in it. */
export interface StampedEntry extends NewEntry {
  id: string;
  createdAt: Date;
  detail: string;
  count: number;
}
