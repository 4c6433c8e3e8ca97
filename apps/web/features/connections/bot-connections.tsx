import { Blocks, Plug, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Grant } from '#contracts/connections';
import {
  Button,
  Checkbox,
  EmptyState,
  ErrorNotice,
  List,
  ListRow,
  Loaded,
  LoadMore,
  Popover,
  Section,
  Status,
} from '../../components/index.ts';
import { api, useAction, useBot, useBotPath, WorkspaceLink } from '../../core/index.ts';
import { contentsOf, Widgets } from '../../shell/slots.tsx';
import { AddConnection } from './add-dialog.tsx';
import { GrantSwitch } from './grant-switch.tsx';
import { GRANT, useConnectionPages, useGrants } from './queries.ts';
import { ConnectionIcon, counted, StatusOf } from './status.tsx';

/** A grant, or one of the member's connections that could be one. */
type Offer = Omit<Grant, 'id' | 'ownerName'> & Partial<Grant>;

function useOffers(): Omit<ReturnType<typeof useGrants>, 'data'> & { data: Offer[] | undefined } {
  const grants = useGrants();
  const own = useConnectionPages().data ?? [];
  const ungranted = own
    .filter(({ id }) => !grants.data?.items.some(({ connectionId }) => connectionId === id))
    .map(({ id, ...connection }) => ({
      ...connection,
      connectionId: id,
      mine: true,
      enabled: false,
      workingFolder: false,
    }));
  const byName = (a: Offer, b: Offer): number =>
    a.name.localeCompare(b.name) || a.connectionId.localeCompare(b.connectionId);
  return { ...grants, data: grants.data && [...grants.data.items, ...ungranted].sort(byName) };
}

export function ToolsTab(): ReactNode {
  return <Widgets of={contentsOf('botTools')} props={{}} />;
}

export function BotConnections(): ReactNode {
  const bot = useBot();
  const path = useBotPath();
  const reload = useAction(
    () => api.POST('/api/workspaces/{workspaceId}/bots/{botId}/connections/reload', { params: { path } }),
    'Reloading its connections',
  );
  return (
    <Section
      title="Connections"
      description={`Changes apply from the next message. Whoever can talk to ${bot.name} can have it use these.`}
      actions={
        <>
          <Button icon={RefreshCw} busy={reload.isPending} onClick={() => reload.mutate()}>
            Reload
          </Button>
          <AddConnection botId={bot.id} />
        </>
      }
    >
      <ErrorNotice error={reload.error} />
      <Loaded query={useOffers()}>
        {(offers) =>
          offers.length === 0 ? (
            <EmptyState icon={Plug} title="Nothing is connected yet">
              Connect an app or an MCP server, and {bot.name} can use its tools.
            </EmptyState>
          ) : (
            <List>
              {offers.map((offer) => (
                <OfferRow key={offer.connectionId} offer={offer} />
              ))}
            </List>
          )
        }
      </Loaded>
      <LoadMore query={useConnectionPages()} />
    </Section>
  );
}

function OfferRow({ offer }: { offer: Offer }): ReactNode {
  const bot = useBot();
  const { id: grantId = '', connectionId, name, mine } = offer;
  const path = { ...useBotPath(), connectionId, grantId };
  const share = useAction((workingFolder: boolean) =>
    api.PUT(GRANT, { params: { path }, body: { workingFolder } }),
  );
  const revoke = useAction(() =>
    api.DELETE('/api/workspaces/{workspaceId}/grants/{grantId}', { params: { path } }),
  );
  const facts = [offer.account, counted(offer.toolCount, 'tool'), !mine && `from ${offer.ownerName}`];
  return (
    <ListRow
      icon={<ConnectionIcon {...offer} />}
      title={
        mine ? (
          <WorkspaceLink to={`/connections/${connectionId}`} className="hover:underline">
            {name}
          </WorkspaceLink>
        ) : (
          name
        )
      }
      description={facts.filter(Boolean).join(' · ')}
    >
      <ErrorNotice error={share.error ?? revoke.error} />
      {mine && offer.enabled && offer.transport === 'stdio' && (
        <Checkbox
          label="Share the working folder"
          title="The server finds it at /home/bot/work."
          checked={offer.workingFolder}
          onChange={({ target }) => share.mutate(target.checked)}
        />
      )}
      <OfferStatus {...offer} />
      {mine && (
        <GrantSwitch
          label={`Use ${name}`}
          connectionId={connectionId}
          botId={bot.id}
          granted={offer.enabled}
        />
      )}
      {!mine && bot.mine && (
        <Button size="sm" busy={revoke.isPending} onClick={() => revoke.mutate()}>
          Take away
        </Button>
      )}
    </ListRow>
  );
}

function OfferStatus({ status, enabled }: Pick<Offer, 'status' | 'enabled'>): ReactNode {
  return !enabled && status === 'connected' ? (
    <Status tone="neutral">Not on for this bot</Status>
  ) : (
    <StatusOf status={status} />
  );
}

export function ComposerApps(): ReactNode {
  const bot = useBot();
  const offers = useOffers().data;
  const pages = useConnectionPages();
  if (!offers) return null;
  const tab = `/bots/${bot.id}/tools`;
  if (offers.length === 0) {
    return (
      <Button asChild variant="ghost" size="sm" icon={Plug}>
        <WorkspaceLink to="/apps" search={{ bot: bot.id }}>
          Connect an app
        </WorkspaceLink>
      </Button>
    );
  }
  const used = offers.filter(({ enabled, status }) => enabled && status !== 'off');
  return (
    <Popover
      label="Apps"
      trigger={
        <Button variant="ghost" size="sm" icon={Blocks}>
          {counted(used.length, 'app')}
        </Button>
      }
    >
      <p className="text-muted">What {bot.name} can use, in all its conversations.</p>
      {offers.map(({ connectionId, name, status, mine, enabled }) => (
        <div key={connectionId} className="flex flex-wrap items-center gap-3">
          <span className="min-w-0 grow truncate font-medium">{name}</span>
          <OfferStatus status={status} enabled={enabled} />
          {mine && (
            <GrantSwitch label={`Use ${name}`} connectionId={connectionId} botId={bot.id} granted={enabled} />
          )}
        </div>
      ))}
      <LoadMore query={pages} />
      <Button asChild size="sm">
        <WorkspaceLink to={tab}>Add or manage</WorkspaceLink>
      </Button>
    </Popover>
  );
}
