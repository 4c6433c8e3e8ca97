import { Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Connection } from '#contracts/connections';
import { Button, EmptyState, List, ListRow, Loaded, LoadMore, Page } from '../../components/index.ts';
import { WorkspaceLink } from '../../core/index.ts';
import { contentsOf, Widgets } from '../../shell/slots.tsx';
import { AppsHeader } from '../apps/apps-header.tsx';
import { SignInNeeded } from './progress.tsx';
import { needsOwner, useConnectionPages } from './queries.ts';
import { ConnectionIcon, counted, StatusOf } from './status.tsx';

export function ConnectionsPage(): ReactNode {
  return (
    <Page wide>
      <AppsHeader shown="connections" />
      <Widgets of={contentsOf('connectionsPage')} props={{}} />
    </Page>
  );
}

export function OwnConnections(): ReactNode {
  const connections = useConnectionPages();
  return (
    <Loaded query={connections}>
      {(items) =>
        items.length === 0 ? (
          <EmptyState icon={Plug} title="Nothing is connected yet">
            <WorkspaceLink to="/apps" className="link">
              Find an app
            </WorkspaceLink>
            , or add any MCP server by its address.
          </EmptyState>
        ) : (
          <>
            <List aria-label="Your connections">
              {items.map((connection) => (
                <ConnectionRow key={connection.id} connection={connection} />
              ))}
            </List>
            <LoadMore query={connections} />
          </>
        )
      }
    </Loaded>
  );
}

export function ConnectionRow({ connection }: { connection: Connection }): ReactNode {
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
      description={(needsOwner(connection) && problem?.message) || facts.join(' · ')}
    >
      <StatusOf status={status} />
      <SignInNeeded connection={connection} />
      <Button asChild size="sm">
        <WorkspaceLink to={`/connections/${id}`}>{needsOwner(connection) ? 'Fix it' : 'Open'}</WorkspaceLink>
      </Button>
    </ListRow>
  );
}
