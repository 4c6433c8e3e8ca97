import { Argument, type Command } from 'commander';
import { dataOf } from '#api-client';
import { visible } from '#contracts/approvals';
import {
  Condition,
  describeRule,
  Policy,
  type PolicyChange,
  RULE_TESTS,
  type ToolPolicy,
} from '#contracts/policies';
import { invalid } from '#errors';
import { findBot } from '../find-bot.ts';
import { findConnection } from '../find-connection.ts';
import { confirmed } from '../input.ts';
import { type JsonOption, note, printList } from '../output.ts';
import { inWorkspace, loadSession, type Session } from '../session.ts';

const CONNECTION = '/api/workspaces/{workspaceId}/connections/{connectionId}';

interface Target {
  session: Session;
  params: { path: { workspaceId: string; connectionId: string } };
}

export function register(program: Command): void {
  const policy = program
    .command('policy')
    .description("Choose which of a connection's tools are allowed, ask or are blocked");
  const command = (usage: string, description: string): Command =>
    policy.command(usage).description(description).option('--json', 'print JSON');
  command('list <connection>', 'Show the policy of each tool').action(
    async (name: string, options: JsonOption) => show(options, await policiesOf(await open(name))),
  );
  command('set <connection> <tool>', "Set a tool's policy, which withdraws its remembered choices")
    .addArgument(new Argument('<policy>').choices([...Policy.options, 'default']))
    .action((name: string, tool: string, chosen: Policy | 'default', options: JsonOption) =>
      change(name, tool, options, () => ({ policy: chosen === 'default' ? null : chosen })),
    );
  command('rule <connection> <tool>', 'Add a rule that depends on arguments')
    .addArgument(new Argument('<policy>').choices(Policy.options))
    .argument('<conditions...>', `each "ARGUMENT TEST VALUE"; tests: ${Object.keys(RULE_TESTS).join(', ')}`)
    .action((name: string, tool: string, chosen: Policy, conditions: string[], options: JsonOption) =>
      change(name, tool, options, (now) => ({
        rules: [...(now?.rules ?? []), { policy: chosen, when: conditions.map(readCondition) }],
      })),
    );
  command('clear-rules <connection> <tool>', "Remove a tool's rules").action(
    (name: string, tool: string, options: JsonOption) => change(name, tool, options, () => ({ rules: [] })),
  );
  command('known-recipients <connection> <tool>', 'Allow it to people whom the account has written to before')
    .addArgument(new Argument('<state>').choices(['on', 'off']))
    .action((name: string, tool: string, state: string, options: JsonOption) =>
      change(name, tool, options, () => ({ knownRecipients: state === 'on' })),
    );
  command('forget <connection> <tool> [bot]', 'Withdraw a remembered choice').action(
    async (name: string, tool: string, bot: string | undefined, options: JsonOption) => {
      const { id } = await findBot(await loadSession(), bot);
      await change(name, tool, options, () => ({ forget: id }));
    },
  );
  command('review <connection>', 'Show new and changed tools, and accept them')
    .option('-y, --yes', 'do not ask')
    .action(review);
}

async function open(typed: string): Promise<Target> {
  const session = await loadSession();
  const { id } = await findConnection(session, typed);
  return { session, params: inWorkspace(session, { connectionId: id }) };
}

async function policiesOf({ session, params }: Target): Promise<ToolPolicy[]> {
  return (await dataOf(session.api.GET(`${CONNECTION}/policies`, { params }))).items;
}

function show(options: JsonOption, tools: ToolPolicy[]): void {
  const exceptions = ({ rules, knownRecipients, rememberedFor }: ToolPolicy): string[] => [
    ...rules.map(describeRule),
    ...(knownRecipients ? ['allow to people written to before'] : []),
    ...rememberedFor.map(({ name }) => `remembered for ${name}`),
  ];
  printList(
    options,
    tools,
    {
      tool: ({ name }) => name,
      effect: ({ effect }) => effect,
      policy: ({ held, policy, isDefault }) =>
        held ? 'held for review' : `${policy}${isDefault ? ' (default)' : ''}`,
      except: (tool) => exceptions(tool).join('; '),
    },
    'It has no tools.',
  );
}

async function change(
  connection: string,
  tool: string,
  options: JsonOption,
  changeOf: (now: ToolPolicy | undefined) => Omit<PolicyChange, 'tools'>,
): Promise<void> {
  const target = await open(connection);
  const current = async (): Promise<ToolPolicy[]> =>
    (await policiesOf(target)).filter(({ name }) => name === tool);
  const body = { tools: [tool], ...changeOf((await current())[0]) };
  await target.session.api.PATCH(`${CONNECTION}/policies`, { params: target.params, body });
  show(options, await current());
}

function readCondition(typed: string): Condition {
  const [, argument, test, value] = /^\s*(\S+)\s+(\S+)\s+(.+)$/s.exec(typed) ?? [];
  const { data } = Condition.safeParse({ argument, test, value });
  if (data) return data;
  throw invalid(
    'invalid_condition',
    `"${typed}" is not a condition.`,
    'Write it in quotes, like "to in_domain example.com" or "amount at_most 100".',
  );
}

async function review(connection: string, options: JsonOption & { yes?: boolean }): Promise<void> {
  const target = await open(connection);
  const tools = (await policiesOf(target)).flatMap(({ name, held }) => (held ? [{ name, ...held }] : []));
  if (tools.length === 0) note('No tool waits for review.');
  for (const { name, before, after } of tools)
    note(visible(`${name}\nBefore: ${before ?? 'it is new'}\nNow: ${after}\n`));
  if (tools.length > 0 && (await confirmed('Accept these definitions?', options))) {
    const body = { tools: tools.map(({ name, fingerprint }) => ({ name, fingerprint })) };
    await target.session.api.POST(`${CONNECTION}/reviews`, { params: target.params, body });
  }
  show(options, await policiesOf(target));
}
