import { readFileSync } from 'node:fs';
import { stripTypeScriptTypes } from 'node:module';
import { join } from 'node:path';
import { freePort } from '#local-services';
import { type Child, startListener } from './child.ts';

const ECHO_SERVER = join(import.meta.dirname, 'programs/echo-server.ts');

export async function startEcho(tools = 1, pemFile?: string): Promise<Child & { url: string }> {
  const port = await freePort();
  const command = [process.execPath, ECHO_SERVER, String(port), String(tools), ...(pemFile ? [pemFile] : [])];
  const child = await startListener(command, port);
  return pemFile ? { ...child, url: child.url.replace('http', 'https') } : child;
}

/** The stdio server as plain JavaScript, which starts sooner and needs no file. */
export function echoScript(): string {
  return stripTypeScriptTypes(readFileSync(ECHO_SERVER, 'utf8')).replace(/ {2,}/g, ' ');
}
