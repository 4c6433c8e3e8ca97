import type { ReactNode } from 'react';
import type { Toolset } from '#contracts/toolsets';
import {
  Button,
  Confirm,
  ErrorNotice,
  Field,
  Input,
  List,
  ListRow,
  Loaded,
  Section,
  Status,
  Switch,
} from '../../components/index.ts';
import {
  api,
  dataOf,
  useAction,
  useBot,
  useBotPath,
  useGo,
  useMe,
  useWorkspaceQuery,
} from '../../core/index.ts';

const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';

export function Toolsets(): ReactNode {
  const path = useBotPath();
  const toolsets = useWorkspaceQuery(['toolsets', path.botId], () =>
    api.GET(`${BOT}/toolsets`, { params: { path } }),
  );
  return (
    <Section
      title="Built-in tools"
      description="What the bot can do by itself. Changes apply from its next message."
    >
      <Loaded query={toolsets}>
        {({ items }) => (
          <List>
            {items.map((toolset) => (
              <ToolsetRow key={toolset.name} {...toolset} />
            ))}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function ToolsetRow({ name, title, about, enabled, needs }: Toolset): ReactNode {
  const { mine } = useBot();
  const { isOperator } = useMe().user;
  const go = useGo();
  const params = { path: { ...useBotPath(), toolset: name } };
  const set = useAction((on: boolean) =>
    api.PATCH(`${BOT}/toolsets/{toolset}`, { params, body: { enabled: on } }),
  );
  const byOperator = name !== 'vision' && name !== 'home-assistant';
  return (
    <ListRow title={title} description={needs ? `${about} ${needs}` : about}>
      <ErrorNotice error={set.error} />
      {needs && <Status tone="neutral">Not set up</Status>}
      {needs && mine && name === 'home-assistant' && <ConnectHomeAssistant />}
      {needs && isOperator && byOperator && (
        <Button size="sm" aria-label={`Set up ${title}`} onClick={() => void go('/admin/tools')}>
          Set up
        </Button>
      )}
      <Switch aria-label={title} checked={enabled} disabled={!mine} onCheckedChange={set.mutate} />
    </ListRow>
  );
}

function ConnectHomeAssistant(): ReactNode {
  const params = { path: useBotPath() };
  const go = useGo();
  return (
    <Confirm
      title="Connect Home Assistant"
      description="Roost keeps the token, and the bot never sees it. It becomes one of your connections."
      action="Connect"
      variant="primary"
      trigger={
        <Button size="sm" aria-label="Connect Home Assistant">
          Connect
        </Button>
      }
      onConfirm={async (form) => {
        const body = { url: form.text('url'), token: form.text('token') };
        const { connectionId } = await dataOf(api.POST(`${BOT}/home-assistant`, { params, body }));
        await go(`/connections/${connectionId}`);
      }}
    >
      <Field label="Address" hint="For an address on a private network, the operator must allow it first.">
        <Input name="url" type="url" required placeholder="https://home.example.com" />
      </Field>
      <Field
        label="Long-lived access token"
        hint="Make one in Home Assistant, under your profile and Security."
      >
        <Input name="token" type="password" required autoComplete="off" />
      </Field>
    </Confirm>
  );
}
