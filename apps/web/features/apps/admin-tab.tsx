import type { ReactNode } from 'react';
import type { CatalogAdmin } from '#contracts/catalog';
import {
  Button,
  ErrorNotice,
  List,
  ListRow,
  Loaded,
  RelativeTime,
  Section,
  Status,
} from '../../components/index.ts';
import { api, useAction, useApiQuery } from '../../core/index.ts';
import { counted } from '../connections/status.tsx';
import { AllowList } from './admin-allow-list.tsx';
import { Clients } from './admin-clients.tsx';
import { OwnEntries } from './own-entries.tsx';
import { ADMIN } from './queries.ts';

const STATES = {
  off: ['neutral', 'Off'],
  waiting: ['neutral', 'Not started'],
  importing: ['info', 'Copying'],
  ready: ['ok', 'Up to date'],
  failing: ['danger', 'Failed'],
} as const;

export function AppsAdmin(): ReactNode {
  return (
    <Loaded query={useApiQuery(['admin catalog'], () => api.GET(ADMIN), { refetchInterval: 10_000 })}>
      {(admin) => (
        <>
          <Clients admin={admin} />
          <AllowList admin={admin} />
          <OwnEntries
            description="Everyone with an account finds them under Apps. The public directory leaves them out."
            entries={admin.items.filter(({ origin }) => origin === 'operator')}
            add={(manifest) => api.POST(`${ADMIN}/entry`, { body: { manifest } })}
            remove={(id) => api.DELETE(`${ADMIN}/entry`, { params: { query: { id } } })}
          />
          <Mirror {...admin.directory} />
        </>
      )}
    </Loaded>
  );
}

function Mirror({ state, count, syncedAt, problem }: CatalogAdmin['directory']): ReactNode {
  const sync = useAction(() => api.POST(`${ADMIN}/directory/sync`), 'Updating the directory');
  const [tone, words] = STATES[state];
  const since = syncedAt ? (
    <>
      Updated <RelativeTime time={syncedAt} />
    </>
  ) : (
    'Never updated'
  );
  return (
    <Section
      title="Directory"
      description={
        <>
          An hourly copy of the MCP Registry. Anyone can read the{' '}
          <a className="link" href="/directory">
            public page
          </a>
          .
        </>
      }
    >
      <List>
        <ListRow
          title={counted(count, 'server')}
          description={state === 'off' ? 'ROOST_REGISTRY_URL is off.' : since}
        >
          <Status tone={tone}>{words}</Status>
          {state !== 'off' && (
            <Button size="sm" busy={sync.isPending} onClick={() => sync.mutate()}>
              Update now
            </Button>
          )}
        </ListRow>
      </List>
      <ErrorNotice error={sync.error ?? problem} />
    </Section>
  );
}
