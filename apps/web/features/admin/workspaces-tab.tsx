import { type ReactNode, useState } from 'react';
import { formatDollars, formatTokens } from '#contracts/usage';
import { Badge, Loaded, LoadMore, SearchInput, Section, Table } from '../../components/index.ts';
import { api, useDebounced, useWorkspacePages, WorkspaceLink } from '../../core/index.ts';
import { CapCard } from '../usage/caps.tsx';

export function WorkspacesTab(): ReactNode {
  const [typed, setTyped] = useState('');
  const search = useDebounced(typed);
  const workspaces = useWorkspacePages(['admin workspaces', search], (_, cursor) =>
    api.GET('/api/admin/workspaces', { params: { query: { search, cursor } } }),
  );
  return (
    <Section
      title="Workspaces"
      description="Usage is this month's. Operators never see what bots say or keep."
    >
      <CapCard title="Paid by you, for all workspaces" target={{ route: 'installation' }} />
      <SearchInput
        label="Find a workspace"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Loaded query={workspaces}>
        {(rows) => (
          <Table
            label="All workspaces"
            rows={rows}
            rowKey={({ id }) => id}
            columns={[
              {
                header: 'Name',
                cell: ({ id, name, suspended }) => (
                  <>
                    <WorkspaceLink to={`/admin/workspaces/${id}`} className="link">
                      {name}
                    </WorkspaceLink>{' '}
                    {suspended && <Badge tone="danger">Suspended</Badge>}
                  </>
                ),
              },
              { header: 'Members', numeric: true, cell: ({ members }) => members },
              { header: 'Bots', numeric: true, cell: ({ bots }) => bots },
              { header: 'Tokens', numeric: true, cell: ({ month }) => formatTokens(month.tokens) },
              { header: 'Cost', numeric: true, cell: ({ month }) => formatDollars(month.dollars) },
              {
                header: 'Paid by you',
                numeric: true,
                cell: ({ month }) => formatDollars(month.includedDollars),
              },
            ]}
          />
        )}
      </Loaded>
      <LoadMore query={workspaces} />
    </Section>
  );
}
