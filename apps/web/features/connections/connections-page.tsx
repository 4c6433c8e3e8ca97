import { Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Connection } from '#contracts/connections';
import { Button, EmptyState, List, ListRow, Loaded, Page, PageHeader } from '../../components/index.ts';
import { WorkspaceLink } from '../../core/index.ts';
import { contentsOf, Widgets } from '../../shell/slots.tsx';
import { AddConnection } from './add-dialog.tsx';
import { SignInNeeded } from './progress.tsx';
import { useConnections } from './queries.ts';
import { ConnectionIcon, counted, StatusOf } from './status.tsx';

export function ConnectionsPage(): ReactNode {
  return (
    <Page>
      <PageHeader
        title="Connections"
        description="Your apps and MCP servers. Only you see them, and a bot gets only those that you give it."
        actions={<AddConnection />}
      />
      <Widgets of={contentsOf('connectionsPage')} props={{}} />
    </Page>
  );
}

export function OwnConnections(): ReactNode {
  return (
    <Loaded query={useConnections()}>
      {({ items }) =>
        items.length === 0 ? (
          <EmptyState icon={Plug} title="Nothing is connected yet">
            Add an app or any MCP server. Its credential stays with Roost, where no bot can read it.
          </EmptyState>
        ) : (
          <List aria-label="Your connections">
            {items.map((connection) => (
              <Row key={connection.id} connection={connection} />
            ))}
          </List>
        )
      }
    </Loaded>
  );
}

function Row({ connection }: { connection: Connection }): ReactNode {
  const { id, name, account, address, status, problem, toolCount, botIds } = connection;
  const facts = [account ?? address, counted(toolCount, 'tool'), counted(botIds.length, 'bot')];
  return (
    <ListRow
      icon={<ConnectionIcon {...connection} />}
      title={
        <WorkspaceLink to={`/connections/${id}`} className="hover:underline">
          {name}
        </WorkspaceLink>
      }
      description={status === 'failed' ? problem?.message : facts.join(' · ')}
    >
      <StatusOf status={status} />
      <SignInNeeded connection={connection} />
      <Button asChild size="sm">
        <WorkspaceLink to={`/connections/${id}`}>{status === 'failed' ? 'Fix it' : 'Open'}</WorkspaceLink>
      </Button>
    </ListRow>
  );
}
