import { setTimeout as delay } from 'node:timers/promises';
import { dataOf } from '#api-client';
import type { Connection, ConnectionChange } from '#contracts/connections';
import { invalid, unavailable } from '#errors';
import { inWorkspace, type Session } from '../../../session.ts';
import { openBrowser } from '../open-browser.ts';
import type { OnStep, SignInChoices, TestReport, ToolSummary } from '../target.ts';
import type { Terminal } from '../terminal.ts';

export const ALL = '/api/workspaces/{workspaceId}/connections';
const ONE = `${ALL}/{connectionId}`;
const POLL_MS = 100;
const NO_WORKER_MS = 60_000;
const SIGN_IN_POLL_MS = 500;
const SIGN_IN_MS = 900_000;

/** One of the caller's connections on the server. */
export class HostedConnection {
  readonly #params: { path: { workspaceId: string; connectionId: string } };

  constructor(
    private readonly session: Session,
    readonly id: string,
  ) {
    this.#params = inWorkspace(session, { connectionId: id });
  }

  show(): Promise<Connection> {
    return dataOf(this.session.api.GET(ONE, { params: this.#params }));
  }

  async change(body: ConnectionChange): Promise<void> {
    await this.session.api.PATCH(ONE, { params: this.#params, body });
  }

  async remove(): Promise<void> {
    await this.session.api.DELETE(ONE, { params: this.#params });
  }

  async test(onStep?: OnStep): Promise<TestReport> {
    await this.session.api.POST(`${ONE}/test`, { params: this.#params });
    return this.report(onStep);
  }

  /** Follows the latest test to its end. */
  async report(onStep?: OnStep): Promise<TestReport> {
    const { check } = await this.tested(onStep);
    const ok = check.steps.every(({ status }) => status !== 'failed');
    return { ok, steps: check.steps, allTools: ok ? await this.#tools() : [] };
  }

  async #tools(): Promise<ToolSummary[]> {
    const [tools, policies] = await Promise.all([
      dataOf(this.session.api.GET(`${ONE}/tools`, { params: this.#params })),
      dataOf(this.session.api.GET(`${ONE}/policies`, { params: this.#params })),
    ]);
    const withheld = new Map<string, string>();
    for (const { name, policy, held } of policies.items) {
      if (policy === 'block') withheld.set(name, 'blocked by its policy');
      else if (held) withheld.set(name, 'new or changed: see `roost policy review`');
    }
    return tools.items.map((tool) => ({
      ...tool,
      registeredAs: tool.registeredAs ?? '',
      exposed: tool.registeredAs !== null,
      withheld: withheld.get(tool.name),
    }));
  }

  async tested(onStep?: OnStep): Promise<Connection> {
    const started = performance.now();
    const shown = new Set<string>();
    for (;;) {
      const connection = await this.show();
      for (const step of connection.check.steps) {
        if (!shown.has(step.name + step.summary)) onStep?.(step);
        shown.add(step.name + step.summary);
      }
      if (connection.check.state === 'done') return connection;
      if (shown.size === 0 && performance.now() - started > NO_WORKER_MS) {
        throw unavailable('no_worker', 'No worker has taken up the test.', 'Ask the operator to start one.');
      }
      await delay(POLL_MS);
    }
  }

  /** A sign-in is bound to the browser that begins it, so the link leads to the workspace and not to the vendor. */
  async signIn(terminal: Terminal, choices: SignInChoices): Promise<void> {
    if (choices.flow === 'device')
      throw invalid(
        'invalid_flags',
        'A hosted connection signs in through the workspace.',
        'Leave out --flow.',
      );
    const before = await this.tested();
    if (before.transport === 'stdio' || before.auth === 'key') {
      throw invalid(
        'no_sign_in',
        `${before.name} does not use a sign-in.`,
        'Add it again with --auth oauth.',
      );
    }
    const link = `${this.session.url}/w/${this.session.workspaceId}/connections/${this.id}`;
    terminal.say(`Open this link, and choose Sign in:\n\n${link}\n`);
    if (choices.browser) openBrowser(link);
    for (let waited = 0; waited < SIGN_IN_MS; waited += SIGN_IN_POLL_MS) {
      await delay(SIGN_IN_POLL_MS);
      if ((await this.show()).revision === before.revision) continue;
      const { state } = await dataOf(this.session.api.GET(`${ONE}/sign-in`, { params: this.#params }));
      if (state === 'done') return;
    }
    throw invalid('sign_in_timeout', 'Nobody signed in within 15 minutes.', 'Run the command again.');
  }
}
