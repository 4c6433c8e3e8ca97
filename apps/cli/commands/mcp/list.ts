import type { Context } from './index.ts';
import type { ServerSummary } from './target.ts';
import { columns, shortened } from './terminal.ts';

function selection({ include, exclude }: ServerSummary): string {
  if (include)
    return include.some((name) => /[*?]/.test(name))
      ? `matching ${shortened(include.join(', '), 30)}`
      : `${include.length} selected`;
  return exclude?.length ? `${exclude.length} excluded` : 'all';
}

export async function list({ target, terminal }: Context): Promise<void> {
  const servers = await target.list();
  if (terminal.json) return terminal.report(servers);
  if (servers.length === 0) {
    return terminal.say(
      `No MCP servers in ${target.place}.\nAdd one with \`roost mcp add NAME --url URL\`, or see \`roost mcp catalog\`.`,
    );
  }
  const rows = servers.map((server) =>
    server.error
      ? [server.name, '?', '?', 'invalid']
      : [
          server.name,
          server.transport,
          selection(server),
          server.enabled ? 'enabled' : 'disabled',
          shortened(server.location, 60),
        ],
  );
  terminal.say(columns([['Name', 'Transport', 'Tools', 'Status', 'Server'], ...rows]));
  for (const { name, notes, error } of servers) {
    if (error) terminal.say(`✗ ${error}`, 'red');
    for (const note of notes) terminal.say(`! ${name}: ${note}`, 'yellow');
  }
}
