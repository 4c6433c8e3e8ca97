import type { UseMutationResult } from '@tanstack/react-query';
import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, Card, ErrorNotice, Section, Switch } from '../../components/index.ts';
import { api, useAction, useBotPath, useWorkspaceQuery } from '../../core/index.ts';

const PAUSE = '/api/workspaces/{workspaceId}/bots/{botId}/pause';

function usePause(): [paused: boolean, change: UseMutationResult<unknown, Error, boolean>] {
  const path = useBotPath();
  const state = useWorkspaceQuery(['pause', path.botId], () => api.GET(PAUSE, { params: { path } }));
  const change = useAction((paused: boolean): Promise<unknown> =>
    api.PUT(PAUSE, { params: { path }, body: { paused } }),
  );
  return [state.data?.paused ?? false, change];
}

export function PauseSetting(): ReactNode {
  const [paused, change] = usePause();
  return (
    <Section title="Pause">
      <Card className="p-4">
        <Switch
          label="Pause this bot"
          hint="Its runs and calls stop at once. It takes no messages and runs no schedules until you resume it."
          checked={change.isPending ? change.variables : paused}
          onCheckedChange={change.mutate}
        />
      </Card>
      <ErrorNotice error={change.error} />
    </Section>
  );
}

export function ResumeButton(): ReactNode {
  const [paused, change] = usePause();
  if (!paused) return null;
  return (
    <Button
      size="sm"
      variant="danger"
      icon={Play}
      busy={change.isPending}
      onClick={() => change.mutate(false)}
    >
      Paused: resume
    </Button>
  );
}
