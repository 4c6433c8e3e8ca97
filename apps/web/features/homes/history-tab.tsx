import { Brain, Files, History, Sparkles, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Area, describeChange, type HomeChange } from '#contracts/homes';
import { RoostError } from '#errors';
import {
  Badge,
  Button,
  Confirm,
  Dialog,
  EmptyState,
  ErrorNotice,
  formatDateTime,
  IconTile,
  List,
  ListRow,
  Loaded,
  LoadMore,
  RelativeTime,
  Section,
  Segmented,
} from '../../components/index.ts';
import { api, toast, useAction, useBotPath, useWorkspacePages, WorkspaceLink } from '../../core/index.ts';
import { ChangeDiff } from './change-diff.tsx';
import { BOT } from './routes.ts';

const ICONS = { memory: Brain, skills: Sparkles, files: Files, everything: History };
const FILTERS: { value: Area | 'all'; label: string }[] = [
  { value: 'all', label: 'All' },
  { value: 'memory', label: 'Memory' },
  { value: 'skills', label: 'Skills' },
  { value: 'files', label: 'Files' },
];

export function HistoryTab(): ReactNode {
  const path = useBotPath();
  const [filter, setFilter] = useState<Area | 'all'>('all');
  const area = filter === 'all' ? undefined : filter;
  const changes = useWorkspacePages(['changes', path.botId, filter], (_, cursor) =>
    api.GET(`${BOT}/changes`, { params: { path, query: { cursor, area } } }),
  );
  return (
    <Section
      title="History"
      description="Every change to this bot's memory, skills and files."
      actions={<Segmented label="Show" value={filter} onChange={setFilter} options={FILTERS} />}
    >
      <Loaded query={changes}>
        {(items) =>
          items.length === 0 ? (
            <EmptyState icon={History} title="No changes yet">
              What the bot learns and makes appears here, and you can take it back.
            </EmptyState>
          ) : (
            <List>
              {items.map((change) => (
                <ChangeRow key={change.id} change={change} />
              ))}
            </List>
          )
        }
      </Loaded>
      <LoadMore query={changes} />
    </Section>
  );
}

function ChangeRow({ change }: { change: HomeChange }): ReactNode {
  const params = { path: { ...useBotPath(), changeId: change.id } };
  const undo = useAction(
    (force: boolean) => api.POST(`${BOT}/changes/{changeId}/undo`, { params, body: { force } }),
    'Undone',
  );
  const title = describeChange(change);
  const canForce = undo.error instanceof RoostError && undo.error.code === 'changed_since';
  async function restore(close: () => void): Promise<void> {
    await api.POST(`${BOT}/changes/{changeId}/restore`, { params });
    toast.success('Restored');
    close();
  }
  return (
    <ListRow
      icon={<IconTile icon={ICONS[change.area]} className="self-start" />}
      title={
        <>
          {title}
          {change.undone && <Badge>Undone</Badge>}
        </>
      }
      description={
        <>
          <RelativeTime time={change.createdAt} /> · <Cause change={change} />
          <ErrorNotice
            error={undo.error}
            className="mt-2"
            action={
              canForce && (
                <Button size="sm" onClick={() => undo.mutate(true)}>
                  Undo anyway
                </Button>
              )
            }
          />
        </>
      }
    >
      <Dialog
        wide
        title={title}
        description={formatDateTime(change.createdAt)}
        trigger={
          <Button size="sm" variant="ghost">
            View
          </Button>
        }
      >
        {(close) => (
          <>
            <ChangeDiff change={change} />
            <Confirm
              title="Restore the whole bot?"
              description="It stops, and its memory, skills and files go back to just before this change. Conversations stay, and you can undo the restore."
              action="Restore"
              variant="primary"
              onConfirm={() => restore(close)}
              trigger={
                <Button icon={History} className="justify-self-end">
                  Restore to before this
                </Button>
              }
            />
          </>
        )}
      </Dialog>
      {!change.undone && (
        <Button size="sm" icon={Undo2} busy={undo.isPending} onClick={() => undo.mutate(false)}>
          Undo
        </Button>
      )}
    </ListRow>
  );
}

function Cause({ change: { summary, runs } }: { change: HomeChange }): ReactNode {
  const { botId } = useBotPath();
  if (runs.length === 0) return summary ? 'by you' : 'between messages';
  return runs.map(({ id, conversationId, text }, index) => (
    <span key={id}>
      {index === 0 ? 'during ' : ' and '}
      <WorkspaceLink to={`/bots/${botId}/c/${conversationId}`} className="underline">
        “{text.length > 50 ? `${text.slice(0, 50)}…` : text || 'a message'}”
      </WorkspaceLink>
    </span>
  ));
}
