import type { ReactNode } from 'react';
import { CodeBlock, Tabs } from '../../components/index.ts';
import { useBot } from '../../core/index.ts';

const json = (value: object): string => JSON.stringify(value, null, 2);

/** Without a token, each client signs in through the browser. */
export function Snippets({ url, token }: { url: string; token?: string }): ReactNode {
  const bot = useBot();
  const name =
    bot.name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-') ?? 'roost';
  const auth = token && { headers: { Authorization: `Bearer ${token}` } };
  const header = token ? ` --header "Authorization: Bearer ${token}"` : '';
  const snippets = [
    {
      label: 'Claude Code',
      where: 'In a terminal',
      text: `claude mcp add --transport http ${name} ${url}${header}`,
    },
    {
      label: 'Cursor',
      where: '~/.cursor/mcp.json',
      text: json({ mcpServers: { [name]: { url, ...auth } } }),
    },
    {
      label: 'VS Code',
      where: 'mcp.json, from "MCP: Open User Configuration"',
      text: json({ servers: { [name]: { type: 'http', url, ...auth } } }),
    },
  ];
  const stdio = { command: 'roost', args: ['mcp', 'serve', '--bot', bot.id] };
  if (!token)
    snippets.push({
      label: 'stdio',
      where: 'For any client, after roost login',
      text: json({ mcpServers: { [name]: stdio } }),
    });
  return (
    <Tabs
      label="Client"
      tabs={snippets.map(({ label, where, text }) => ({
        label,
        content: <CodeBlock label={where}>{text}</CodeBlock>,
      }))}
    />
  );
}
