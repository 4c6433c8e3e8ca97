import { invalid, RoostError } from '#errors';
import type { Context } from './index.ts';
import type { SignInChoices } from './target.ts';
import { showProblems } from './test.ts';

type LoginContext = Context<SignInChoices & { all?: boolean }>;
type Outcome = { name: string; ok: boolean; signedIn: boolean };

async function signInAndTest({ target, terminal, options }: LoginContext, name: string): Promise<Outcome> {
  await target.signIn(name, options);
  const report = await target.test(name);
  showProblems(terminal, report);
  const count = report.allTools.filter((tool) => tool.exposed).length;
  if (report.ok) terminal.say(`Signed in to ${name}. Tools available: ${count}.`, 'green');
  else terminal.say(`Signed in to ${name}, but it did not connect.`, 'red');
  return { name, ok: report.ok, signedIn: true };
}

export async function login(context: LoginContext): Promise<void> {
  const {
    target,
    terminal,
    options,
    operands: [name],
  } = context;
  if (Boolean(name) === Boolean(options.all))
    throw invalid(
      'name_required',
      "Give either a server's name or --all.",
      'See the names with `roost mcp list`.',
    );
  const outcomes: Outcome[] = name ? [await signInAndTest(context, name)] : [];
  for (const server of name ? [] : await target.list()) {
    if (!server.oauth || !server.enabled) continue;
    try {
      outcomes.push(await signInAndTest(context, server.name));
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      terminal.say(`${server.name}: ${error.message}\n${error.fix}`, 'red');
      outcomes.push({ name: server.name, ok: false, signedIn: false });
    }
  }
  terminal.report(
    name ? outcomes[0] : outcomes,
    outcomes.length === 0 ? 'No server that is switched on uses OAuth.' : '',
  );
  if (outcomes.some((outcome) => !outcome.ok)) process.exitCode = 1;
}
