import type { ReactNode } from 'react';
import { ErrorNotice, Switch } from '../../components/index.ts';
import { api, useAction, useWorkspace } from '../../core/index.ts';
import { GRANT } from './queries.ts';

/** Switches one of the member's own connections on or off for a bot. Switching off keeps the grant's settings. */
export function GrantSwitch(props: {
  label: string;
  connectionId: string;
  botId: string;
  granted: boolean;
}): ReactNode {
  const params = {
    path: { workspaceId: useWorkspace().id, botId: props.botId, connectionId: props.connectionId },
  };
  const set = useAction((enabled: boolean) => api.PUT(GRANT, { params, body: { enabled } }));
  return (
    <>
      <ErrorNotice error={set.error} />
      <Switch aria-label={props.label} checked={props.granted} onCheckedChange={set.mutate} />
    </>
  );
}
