import { KeyRound, LogIn, Plug, Plus, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { MCP_SCOPES, type McpAccess, type McpClient, type McpScope } from '#contracts/bridge';
import {
  Button,
  Confirm,
  CopyField,
  Dialog,
  EmptyState,
  IconTile,
  List,
  ListRow,
  Loaded,
  RelativeTime,
  Section,
} from '../../components/index.ts';
import { api, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { NewToken } from './new-token.tsx';
import { Snippets } from './snippets.tsx';

const KINDS = {
  oauth: { icon: LogIn, made: 'Signed in by' },
  token: { icon: KeyRound, made: 'Token made by' },
  terminal: { icon: SquareTerminal, made: 'Run in a terminal by' },
};

export function McpTab(): ReactNode {
  const path = useBotPath();
  const params = { path };
  const server = useWorkspaceQuery(['mcp', path.botId], () =>
    api.GET('/api/workspaces/{workspaceId}/bots/{botId}/mcp', { params }),
  );
  const clients = useWorkspaceQuery(['mcp-clients', path.botId], () =>
    api.GET('/api/workspaces/{workspaceId}/bots/{botId}/mcp/clients', { params }),
  );
  return (
    <Loaded query={server}>
      {(info) => (
        <>
          <Section
            title="Use this bot from an editor or another agent"
            description="Add this server to an MCP client. It sends you back here, to choose what it may do."
          >
            <CopyField label="Address" value={info.url} />
            <Snippets url={info.url} />
          </Section>
          <Section
            title="Clients"
            description="A client that cannot open a browser needs a token."
            actions={
              <Dialog wide title="New token for a client" trigger={<Button icon={Plus}>New token</Button>}>
                {(close) => <NewToken server={info} close={close} />}
              </Dialog>
            }
          >
            <Loaded query={clients}>{({ items }) => <Clients clients={items} />}</Loaded>
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Clients({ clients }: { clients: McpClient[] }): ReactNode {
  const { workspaceId } = useBotPath();
  if (clients.length === 0) {
    return (
      <EmptyState icon={Plug} title="No clients yet">
        Each one that you let in is listed here.
      </EmptyState>
    );
  }
  return (
    <List>
      {clients.map((client) => (
        <ListRow
          key={client.id}
          icon={<IconTile icon={KINDS[client.kind].icon} />}
          title={client.name}
          description={<Facts client={client} />}
        >
          <Confirm
            title={`Revoke ${client.name}?`}
            description="Its streams and its sandbox end at once. Tasks that it has started go on."
            action="Revoke"
            onConfirm={() =>
              api.DELETE('/api/workspaces/{workspaceId}/mcp-clients/{mcpClientId}', {
                params: { path: { workspaceId, mcpClientId: client.id } },
              })
            }
            trigger={<Button size="sm">Revoke</Button>}
          />
        </ListRow>
      ))}
    </List>
  );
}

function Facts({ client: { kind, access, grantedBy, lastUsedAt } }: { client: McpClient }): ReactNode {
  return (
    <>
      <p>{access.scopes.map((scope) => describe(scope, access)).join(' · ')}</p>
      {KINDS[kind].made} {grantedBy} ·{' '}
      {lastUsedAt ? (
        <>
          Used <RelativeTime time={lastUsedAt} />
        </>
      ) : (
        'Never used'
      )}
    </>
  );
}

function describe(scope: McpScope, { conversations, channels }: McpAccess): string {
  const { title } = MCP_SCOPES[scope];
  if (scope !== 'messages:read' && scope !== 'messages:send') return title;
  const reach = scope === 'messages:read' ? conversations : channels;
  return `${title} (${Array.isArray(reach) ? `${reach.length} chosen` : reach})`;
}
