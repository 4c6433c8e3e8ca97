import { once } from 'node:events';
import { createServer } from 'node:net';
import { conflict, invalid, messageOf } from '#errors';

export function requireLinux(): void {
  if (process.platform === 'linux') return;
  throw conflict(
    'linux_needed',
    "Roost's sandboxes need Linux.",
    'On macOS and Windows, use Docker Compose: see docs/operating.md.',
  );
}

/** The API would find out too, but only after everything has been installed and started. */
export async function requireFreePort(typed: string, host: string): Promise<void> {
  const port = /^\d+$/.test(typed) ? Number(typed) : 0;
  const chooseAnother = `Choose another: npm start -- --port ${port === 4601 ? 4602 : 4601}`;
  if (port < 1 || port > 65_535)
    throw invalid('invalid_port', `"${typed}" is not a port from 1 to 65535.`, chooseAnother);
  const server = createServer().listen(port, host);
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EADDRINUSE') throw conflict('port_in_use', `Port ${port} is in use.`, chooseAnother);
    if (error.code === 'EACCES') throw conflict('port_reserved', `Port ${port} is for root.`, chooseAnother);
    throw invalid(
      'invalid_setting',
      `Roost cannot listen on ${host} (${messageOf(error)}).`,
      'Check ROOST_HOST.',
    );
  });
  await once(server.close(), 'close');
}
