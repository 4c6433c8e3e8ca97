import { Injectable } from '@nestjs/common';
import { unavailable } from '#errors';
import { Extensions, SecretBox } from '#platform';
import type { ConnectionRef, ConnectionRow } from './connection-info.ts';
import { type ConnectionKind, connectionKinds } from './hooks.ts';

/** Seals what belongs to one connection. */
@Injectable()
export class ConnectionSecrets {
  constructor(
    private readonly box: SecretBox,
    private readonly extensions: Extensions,
  ) {}

  seal({ workspaceId, id }: ConnectionRef, part: string, value: unknown): string {
    return this.box.seal(JSON.stringify({ version: 1, value }), {
      workspaceId,
      record: `connection:${id}:${part}`,
    });
  }

  open<Value>({ workspaceId, id }: ConnectionRef, part: string, sealed: string): Value {
    const text = this.box.open(sealed, { workspaceId, record: `connection:${id}:${part}` });
    return (JSON.parse(text) as { value: Value }).value;
  }

  /** An `McpServer`, or the settings of the connection's kind. */
  serverOf<Value>(row: ConnectionRow): Value {
    return this.open(row, 'server', row.sealedServer);
  }

  kindNamed(name: string): ConnectionKind {
    const kind = this.extensions.of(connectionKinds).find((candidate) => candidate.name === name);
    if (kind) return kind;
    throw unavailable(
      'unknown_kind',
      `This installation has no built-in app named ${name}.`,
      'Remove the connection.',
    );
  }
}
