import type { Tx } from '#db';

// Neither lock holds up a row that merely refers to the user or the workspace.

export async function lockUser(tx: Tx, id: string): Promise<void> {
  await tx.$executeRaw`SELECT 1 FROM users WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
}

export async function lockWorkspace(tx: Tx, id: string): Promise<void> {
  await tx.$executeRaw`SELECT 1 FROM workspaces WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
}
