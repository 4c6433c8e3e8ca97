import { type ReactNode, useState } from 'react';
import { MCP_SCOPES, type McpAccess, McpScope, type McpServerInfo } from '#contracts/bridge';
import { invalid } from '#errors';
import { Checkbox, Field, type FormValues, Notice, Select } from '../../components/index.ts';

export function accessIn(form: FormValues): McpAccess {
  const scopes = form.all('scopes') as McpScope[];
  if (scopes.length === 0)
    throw invalid('no_scopes', 'With nothing ticked, the client can do nothing.', 'Tick at least one.');
  const reach = form.text('reach');
  const conversations = reach === 'own' || reach === 'all' ? reach : form.all('conversations');
  return { scopes, conversations, channels: form.all('channels') };
}

/** What a client may do. Read it from the form with `accessIn`. */
export function AccessFields({ server }: { server: McpServerInfo }): ReactNode {
  const [ticked, setTicked] = useState<McpScope[]>(['messages:read']);
  const details: Partial<Record<McpScope, ReactNode>> = {
    'messages:read': <ConversationChoice conversations={server.conversations} />,
    'messages:send': <ChannelChoice channels={server.channels} />,
    tools: (
      <Notice tone="warn" title="This gives out the whole bot">
        The client can read and change everything that the bot knows, whichever conversations you choose
        above.
      </Notice>
    ),
  };
  return (
    <fieldset className="grid min-w-0 gap-3.5">
      <legend className="mb-3 font-medium">It may</legend>
      {McpScope.options.map((scope) => (
        <div key={scope} className="grid min-w-0 gap-2.5">
          <Checkbox
            name="scopes"
            value={scope}
            label={MCP_SCOPES[scope].title}
            hint={MCP_SCOPES[scope].exposes}
            checked={ticked.includes(scope)}
            onChange={({ target }) =>
              setTicked(target.checked ? [...ticked, scope] : ticked.filter((each) => each !== scope))
            }
          />
          {ticked.includes(scope) && details[scope] && (
            <div className="grid min-w-0 gap-2.5 pl-7">{details[scope]}</div>
          )}
        </div>
      ))}
    </fieldset>
  );
}

function ConversationChoice({ conversations }: Pick<McpServerInfo, 'conversations'>): ReactNode {
  const [reach, setReach] = useState(conversations.length > 0 ? 'chosen' : 'own');
  return (
    <>
      <Field label="Which conversations">
        <Select name="reach" value={reach} onChange={({ target }) => setReach(target.value)}>
          {conversations.length > 0 && <option value="chosen">Only those that I choose</option>}
          <option value="own">My own, new ones too</option>
          <option value="all">Everyone's, new ones too</option>
        </Select>
      </Field>
      {reach === 'chosen' && (
        <div className="grid max-h-48 gap-2 overflow-y-auto rounded-lg border p-3">
          {conversations.map(({ id, title, source }) => (
            <Checkbox
              key={id}
              name="conversations"
              value={id}
              label={title || 'Untitled'}
              hint={source === 'chat' ? undefined : source}
            />
          ))}
        </div>
      )}
    </>
  );
}

function ChannelChoice({ channels }: Pick<McpServerInfo, 'channels'>): ReactNode {
  if (channels.length === 0)
    return <Notice>This bot has no paired chat. Pair one on its Channels tab first.</Notice>;
  return channels.map(({ target, name, platform }) => (
    <Checkbox key={target} name="channels" value={target} label={name} hint={platform} />
  ));
}
