import { ChevronLeft, Activity } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Bot } from '#contracts/bots';
import type { Connection, ConnectionTool } from '#contracts/connections';
import {
  Badge,
  BotAvatar,
  Button,
  CopyButton,
  ErrorNotice,
  List,
  ListRow,
  Loaded,
  Page,
  PageHeader,
  RelativeTime,
  SearchInput,
  Section,
  Switch,
} from '../../components/index.ts';
import { api, useAction, useBots, useParam, WorkspaceLink } from '../../core/index.ts';
import { contentsOf, Widgets } from '../../shell/slots.tsx';
import { GrantSwitch } from './grant-switch.tsx';
import { reportOf, SignInNeeded, Steps } from './progress.tsx';
import { isTesting, ONE, useChange, useConnection, useConnectionParams, useTools } from './queries.ts';
import { SignInButton } from './sign-in.tsx';
import { StatusOf } from './status.tsx';

type Props = { connection: Connection };
const TOOLS_SHOWN = 100;

export function ConnectionPage(): ReactNode {
  return (
    <Page>
      <Loaded query={useConnection(useParam('connectionId'))}>
        {(connection) => (
          <>
            <WorkspaceLink
              to="/connections"
              exact
              className="-mb-5 flex items-center gap-1 justify-self-start text-muted hover:text-ink"
            >
              <ChevronLeft /> Your connections
            </WorkspaceLink>
            <PageHeader
              title={connection.name}
              description={
                <span className="wrap-anywhere">
                  {[connection.account, connection.address].filter(Boolean).join(' · ')}
                </span>
              }
              actions={<StatusOf status={connection.status} />}
            />
            <Widgets key={connection.id} of={contentsOf('connectionSections')} props={{ connection }} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function TestSection({ connection }: Props): ReactNode {
  const params = useConnectionParams(connection.id);
  const test = useAction(() => api.POST(`${ONE}/test`, { params }));
  const { check, problem, status, auth } = connection;
  const isNewer = !isTesting(connection) && !check.steps.some(({ code }) => code === problem?.code);
  return (
    <Section
      title="Test"
      description={
        <>
          Last tested <RelativeTime time={check.at} />. A test also reloads its tools.
        </>
      }
      actions={
        <>
          <CopyButton label="Copy the report" text={reportOf(connection)} />
          <Button
            size="sm"
            icon={Activity}
            busy={test.isPending || isTesting(connection)}
            onClick={() => test.mutate()}
          >
            Test
          </Button>
        </>
      }
    >
      <ErrorNotice error={test.error ?? (isNewer && problem)} />
      <SignInNeeded connection={connection} />
      <Steps connection={connection} />
      {auth === 'oauth' && status !== 'needs_sign_in' && <SignInButton connection={connection} quiet />}
    </Section>
  );
}

export function BotsSection({ connection }: Props): ReactNode {
  const describe = (bot: Bot): string | undefined =>
    bot.mine ? undefined : `${bot.owner.name}’s bot. Everyone who can talk to it can use this connection.`;
  return (
    <Section
      title="Bots"
      description="Whoever can talk to one of these bots can have it use this connection."
    >
      <Loaded query={useBots()}>
        {(bots) => (
          <List>
            {bots.map((bot) => (
              <ListRow
                key={bot.id}
                icon={<BotAvatar bot={bot} />}
                title={bot.name}
                description={describe(bot)}
              >
                <GrantSwitch
                  label={`Give it to ${bot.name}`}
                  connectionId={connection.id}
                  botId={bot.id}
                  granted={connection.botIds.includes(bot.id)}
                />
              </ListRow>
            ))}
            {bots.length === 0 && <ListRow title="You have no bot yet." />}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

export function ToolsSection({ connection }: Props): ReactNode {
  const tools = useTools(connection);
  const [search, setSearch] = useState('');
  const change = useChange(connection.id);
  const filter = connection.options.tools ?? {};
  const toggle = useAction(({ name }: ConnectionTool) => {
    const own = tools.data?.items.filter((tool) => !tool.wrapper) ?? [];
    const named = (isOn: boolean): string[] =>
      own
        .filter((tool) => (Boolean(tool.registeredAs) !== (tool.name === name)) === isOn)
        .map((tool) => tool.name);
    return change({
      options: {
        tools: filter.include ? { ...filter, include: named(true) } : { ...filter, exclude: named(false) },
      },
    });
  });
  // Switches name tools one by one, which would drop a pattern's hold on tools that come later.
  const hasPatterns = (filter.include ?? filter.exclude)?.some((pattern) => /[*?[]/.test(pattern));
  return (
    <Section
      title="Tools"
      description={
        hasPatterns
          ? 'The patterns under Settings choose among these.'
          : `A tool that is off cannot be seen or called. Tools that come later are ${filter.include ? 'off' : 'on'}.`
      }
      actions={
        <SearchInput label="Find a tool" value={search} onChange={({ target }) => setSearch(target.value)} />
      }
    >
      <ErrorNotice error={toggle.error} />
      <Loaded query={tools}>
        {({ items }) => {
          const found = items.filter(({ name, description }) =>
            `${name} ${description}`.toLowerCase().includes(search.toLowerCase()),
          );
          return (
            <List>
              {found.slice(0, TOOLS_SHOWN).map((tool) => (
                <ListRow
                  key={tool.name}
                  title={
                    <>
                      {tool.name} {tool.readOnly && <Badge>Reads</Badge>}
                    </>
                  }
                  description={<span className="line-clamp-2">{tool.description}</span>}
                >
                  <Switch
                    aria-label={tool.name}
                    checked={tool.registeredAs !== null}
                    disabled={hasPatterns || tool.wrapper || toggle.isPending}
                    onCheckedChange={() => toggle.mutate(tool)}
                  />
                </ListRow>
              ))}
              {found.length === 0 && (
                <ListRow
                  title={items.length > 0 ? 'No tool matches.' : 'Its tools appear once a test passes.'}
                />
              )}
              {found.length > TOOLS_SHOWN && (
                <ListRow title={`${found.length - TOOLS_SHOWN} more. Search to find them.`} />
              )}
            </List>
          );
        }}
      </Loaded>
    </Section>
  );
}
