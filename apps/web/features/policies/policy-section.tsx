import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Connection } from '#contracts/connections';
import { describeRule, type PolicyChange, type ToolPolicy } from '#contracts/policies';
import { actionOf } from '#contracts/tool-words';
import {
  Button,
  capitalised,
  Checkbox,
  ErrorNotice,
  Gradually,
  IconButton,
  List,
  Loaded,
  SearchInput,
  Section,
  Segmented,
} from '../../components/index.ts';
import { api, useAction, useWorkspace, useWorkspaceQuery } from '../../core/index.ts';
import { HeldTools } from './held-tools.tsx';
import { NewRule, POLICIES } from './new-rule.tsx';

const ROUTE = '/api/workspaces/{workspaceId}/connections/{connectionId}/policies';
const GROUPS = { write: 'Changes things', reversible: 'Changes that can be undone', read: 'Only reads' };

const ROWS_AT_ONCE = 25;

type Send = (change: PolicyChange) => Promise<unknown>;

export function PolicySection({ connection }: { connection: Connection }): ReactNode {
  const params = { path: { workspaceId: useWorkspace().id, connectionId: connection.id } };
  const policies = useWorkspaceQuery(['policies', connection.id, connection.check.at], () =>
    api.GET(ROUTE, { params }),
  );
  const send: Send = (body) => api.PATCH(ROUTE, { params, body });
  const [search, setSearch] = useState('');
  if (policies.data?.items.length === 0) return null;
  const words = search.toLowerCase().split(/\s+/);
  const matches = ({ name, description }: ToolPolicy): boolean =>
    words.every((word) => `${name} ${description}`.toLowerCase().includes(word));
  const claim = connection.kind === 'mcp' ? ' That a tool only reads is the server’s own claim.' : '';
  return (
    <Loaded query={policies}>
      {({ items }) => (
        <>
          <HeldTools params={params} tools={items} />
          <Section title="Permissions" description={`What your bots may do without asking you.${claim}`}>
            {items.length > ROWS_AT_ONCE && (
              <SearchInput
                label="Search its tools"
                value={search}
                onChange={({ target }) => setSearch(target.value)}
              />
            )}
            {!items.some(matches) && <p className="text-muted">No tool matches.</p>}
            {Object.entries(GROUPS).map(([effect, label]) => (
              <Group
                key={effect}
                label={label}
                app={connection.name}
                tools={items.filter((tool) => tool.effect === effect && !tool.held && matches(tool))}
                send={send}
              />
            ))}
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Group({
  label,
  app,
  tools,
  send,
}: {
  label: string;
  app: string;
  tools: ToolPolicy[];
  send: Send;
}): ReactNode {
  const change = useAction(send);
  const [first] = tools;
  if (!first) return null;
  return (
    <Gradually items={tools} step={ROWS_AT_ONCE}>
      {(shown) => (
        <List aria-label={label}>
          <li className="flex flex-wrap items-center justify-between gap-2 px-4 py-2 text-[0.8125rem] font-medium text-muted">
            {label} ({tools.length})
            {tools.length > 1 && (
              <Segmented
                label={`All of: ${label}`}
                options={POLICIES}
                value={tools.every(({ policy }) => policy === first.policy) ? first.policy : undefined}
                onChange={(policy) => change.mutate({ tools: tools.map(({ name }) => name), policy })}
              />
            )}
            <ErrorNotice error={change.error} />
          </li>
          {shown.map((tool) => (
            <Row key={tool.name} app={app} tool={tool} send={send} />
          ))}
        </List>
      )}
    </Gradually>
  );
}

function Row({ app, tool, send }: { app: string; tool: ToolPolicy; send: Send }): ReactNode {
  const { name, description, policy, rules, knownRecipients, rememberedFor } = tool;
  const tools = [name];
  const { mutate, error } = useAction((change: Omit<PolicyChange, 'tools'>) => send({ tools, ...change }));
  const exception = (text: string, remove: () => void): ReactNode => (
    <p
      key={text}
      className="flex w-fit items-center rounded-lg bg-sunken pl-3 text-[0.8125rem] wrap-anywhere"
    >
      {text} <IconButton label={`Withdraw: ${text}`} icon={X} onClick={remove} />
    </p>
  );
  return (
    <li className="grid grid-cols-1 gap-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-2">
        <div className="min-w-0 grow basis-48">
          <p className="font-medium wrap-anywhere">
            {capitalised(actionOf(name, app))}{' '}
            <code className="ml-1 text-xs font-normal text-muted">{name}</code>
          </p>
          <p className="line-clamp-1 text-[0.8125rem] wrap-anywhere text-muted">{description}</p>
        </div>
        {!tool.isDefault && (
          <Button size="sm" variant="ghost" onClick={() => mutate({ policy: null })}>
            Reset
          </Button>
        )}
        {tool.arguments.length > 0 && policy !== 'block' && (
          <NewRule tool={tool} onAdd={(rule) => send({ tools, rules: [...rules, rule] })} />
        )}
        <Segmented
          label={`Policy of ${name}`}
          options={POLICIES}
          value={policy}
          onChange={(chosen) => mutate({ policy: chosen })}
        />
      </div>
      {knownRecipients !== null && policy === 'ask' && (
        <Checkbox
          label="Allow it to people whom this account has written to before"
          checked={knownRecipients}
          onChange={({ target }) => mutate({ knownRecipients: target.checked })}
        />
      )}
      {rules.map((rule) =>
        exception(`Rule: ${describeRule(rule)}`, () =>
          mutate({ rules: rules.filter((other) => other !== rule) }),
        ),
      )}
      {rememberedFor.map((bot) =>
        exception(`${bot.name} may use it with any arguments`, () => mutate({ forget: bot.id })),
      )}
      <ErrorNotice error={error} />
    </li>
  );
}
