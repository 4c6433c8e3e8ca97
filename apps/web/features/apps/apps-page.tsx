import { useSearch } from '@tanstack/react-router';
import { type ReactNode, useEffect, useState } from 'react';
import type { Listing } from '#contracts/catalog';
import { Button, ErrorNotice, Loaded, Page, Section } from '../../components/index.ts';
import { api, useAction, useBot, useGo, useMe, useWorkspaceQuery, WorkspaceLink } from '../../core/index.ts';
import { useConnections } from '../connections/queries.ts';
import { AppGrid } from './app-grid.tsx';
import { AppsHeader } from './apps-header.tsx';
import { CatalogBrowser } from './catalog-browser.tsx';
import { ConnectDialog } from './connect-dialog.tsx';
import { ADMIN, CATALOG, useCatalog } from './queries.ts';

/** `?app=ID` opens that entry, and `?bot=ID` chooses the bot that gets it. */
export function AppsPage(): ReactNode {
  const { app, bot } = useSearch({ strict: false }) as { app?: string; bot?: string };
  const go = useGo();
  const catalog = useCatalog();
  const connections = useConnections({ only: 'from_catalog' });
  const show = (id?: string): void =>
    void go('/apps', { replace: true, search: { ...(id && { app: id }), ...(bot && { bot }) } });
  const linked = useWorkspaceQuery(
    ['catalog', app],
    (path) => api.GET(`${CATALOG}/entry`, { params: { path, query: { id: app ?? '' } } }),
    { enabled: Boolean(app) },
  );
  const listing = linked.data ?? catalog.data?.items.find(({ id }) => id === app);

  const { mutate: startDirectory } = useAction(() => api.POST(`${ADMIN}/directory/sync`));
  const shouldStart = useMe().user.isOperator && catalog.data?.directory.state === 'waiting';
  useEffect(() => {
    if (shouldStart) startDirectory();
  }, [shouldStart, startDirectory]);

  return (
    <Page wide>
      <AppsHeader shown="apps" />
      <ErrorNotice error={linked.error} />
      <Loaded query={catalog}>
        {(data) => <CatalogBrowser catalog={data} connections={connections} onOpen={({ id }) => show(id)} />}
      </Loaded>
      {listing && connections && (
        <ConnectDialog key={listing.id} listing={listing} botId={bot} onClose={() => show()} />
      )}
    </Page>
  );
}

export function ToolsCatalog(): ReactNode {
  const bot = useBot();
  const [opened, setOpened] = useState<Listing>();
  const connections = useConnections({ bot: bot.id })?.filter(({ botIds }) => botIds.includes(bot.id));
  const browse = (
    <Button asChild>
      <WorkspaceLink to="/apps" search={{ bot: bot.id }}>
        Browse apps
      </WorkspaceLink>
    </Button>
  );
  return (
    <Section
      title="Tools catalog"
      description="Services at your own address, and programs that run in a sandbox. You see each manifest before you install it."
      actions={browse}
    >
      <Loaded query={useCatalog()}>
        {({ items }) => (
          <AppGrid
            listings={items.filter(
              ({ shelf, origin }) => shelf === 'tools' || origin === 'operator' || origin === 'workspace',
            )}
            connections={connections}
            onOpen={setOpened}
          />
        )}
      </Loaded>
      {opened && <ConnectDialog listing={opened} botId={bot.id} onClose={() => setOpened(undefined)} />}
    </Section>
  );
}

/** For someone who looks for Gmail where addresses are entered. */
export function AppsHint({ botId }: { botId?: string }): ReactNode {
  return (
    <p className="text-muted">
      For Gmail, Notion and other known apps you need no address:{' '}
      <WorkspaceLink to="/apps" search={botId ? { bot: botId } : {}} className="link">
        find them under Apps
      </WorkspaceLink>
      .
    </p>
  );
}
