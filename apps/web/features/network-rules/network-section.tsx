import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { NETWORK_MODES, type NetworkChange, NetworkMode } from '#contracts/network-rules';
import {
  Card,
  ChoiceCards,
  ErrorNotice,
  Field,
  Form,
  IconButton,
  Input,
  Loaded,
  Notice,
  Section,
  Submit,
} from '../../components/index.ts';
import { api, useAction, useBotPath, useWorkspaceQuery } from '../../core/index.ts';

const NETWORK = '/api/workspaces/{workspaceId}/bots/{botId}/network';
const OPTIONS = NetworkMode.options.map((value) => ({
  value,
  label: NETWORK_MODES[value].label,
  hint: NETWORK_MODES[value].does,
}));

export function NetworkSection(): ReactNode {
  const params = { path: useBotPath() };
  const rules = useWorkspaceQuery(['network', params.path.botId], () => api.GET(NETWORK, { params }));
  const send = (body: NetworkChange): Promise<unknown> => api.PATCH(NETWORK, { params, body });
  const change = useAction(send);
  return (
    <Section
      title="Network"
      description="Where its shell, its browser and its web tools can go. Private addresses are always refused."
    >
      <Loaded query={rules}>
        {({ mode, hosts, hadCredential }) => (
          <>
            <ChoiceCards
              label="Network rules"
              options={OPTIONS}
              value={mode}
              onChange={(chosen) => change.mutate({ mode: chosen })}
            />
            <ErrorNotice error={change.error} />
            <Notice tone={mode === 'open' ? 'warn' : 'neutral'} title="What this does not prevent">
              {mode === 'guarded' && !hadCredential
                ? 'This bot has had no credential yet, so it can still send what you tell it to any public host.'
                : NETWORK_MODES[mode].leaves}
            </Notice>
            {(mode === 'guarded' || mode === 'listed') && (
              <Card className="grid grid-cols-1 gap-4 p-4">
                <ul aria-label="Allowed hosts" className="flex flex-wrap gap-2 empty:hidden">
                  {hosts.map((host) => (
                    <li
                      key={host}
                      className="flex items-center rounded-lg bg-sunken pl-3 font-mono text-[0.8125rem] wrap-anywhere"
                    >
                      {host}
                      <IconButton
                        label={`Remove ${host}`}
                        icon={X}
                        onClick={() => change.mutate({ remove: [host] })}
                      />
                    </li>
                  ))}
                </ul>
                <Form
                  onSubmit={(values) =>
                    send({
                      add: values
                        .text('hosts')
                        .split(/[\s,]+/)
                        .filter(Boolean),
                    }).then(() => values.reset())
                  }
                >
                  <Field
                    label="Allow hosts"
                    hint="Such as docs.example.com, or *.example.com for all the names below it."
                  >
                    <Input name="hosts" required />
                  </Field>
                  <Submit variant="secondary">Add to the list</Submit>
                </Form>
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}
