import { randomUUID } from 'node:crypto';
import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import { Activity } from '#activity';
import { ApprovalDesk, Approvals } from '#approvals';
import {
  type ConnectionInfo,
  type Elicitor,
  elicitors,
  type StatusObserver,
  statusObservers,
  type ToolCall,
} from '#connections';
import { FormSchema } from '#contracts/elicitation';
import type { Tx } from '#db';
import { Notices } from '#notices';
import { Extends } from '#platform';

/** The call's own time limit normally ends it first. */
const LONGEST_WAIT_MS = 3600_000;

/** A server's question goes to the inbox of the connection's owner, and ends with its call. */
@Extends(elicitors)
export class InboxElicitor implements Elicitor {
  constructor(
    private readonly desk: ApprovalDesk,
    private readonly approvals: Approvals,
  ) {}

  async ask(
    { caller, connection, signal: callEnded }: ToolCall,
    request: ElicitRequestParams,
    signal: AbortSignal,
  ): Promise<ElicitResult> {
    const asked = request.mode === 'url' ? { url: request.url } : { schema: request.requestedSchema };
    const isUsable =
      asked.url === undefined
        ? FormSchema.safeParse(asked.schema).success
        : URL.parse(asked.url)?.protocol === 'https:';
    if (!isUsable) return { action: 'cancel' };

    const { id, name, account, ownerId } = connection;
    const basis = randomUUID();
    const answer = await this.desk.ask(
      caller,
      {
        title: `pass on a question from ${name}`,
        subject: {
          kind: 'elicitation',
          connection: { id, name, account },
          message: request.message,
          ...asked,
        },
        deciderId: ownerId,
        basis,
        lifetimeMs: LONGEST_WAIT_MS,
      },
      { signal: AbortSignal.any([signal, callEnded]), holdMs: LONGEST_WAIT_MS },
    );
    if (answer?.status === 'allowed')
      return { action: 'accept', content: (answer.answer ?? undefined) as ElicitResult['content'] };
    if (answer?.status === 'denied') return { action: 'decline' };
    await caller.bot.fenced((tx) =>
      this.approvals.withdraw(tx, { botId: caller.bot.botId, basis }, 'Its call has ended.'),
    );
    return { action: 'cancel' };
  }
}

@Extends(statusObservers)
export class SignInWatch implements StatusObserver {
  constructor(
    private readonly notices: Notices,
    private readonly activity: Activity,
  ) {}

  async changed(tx: Tx, connection: ConnectionInfo, previous: ConnectionInfo['status']): Promise<void> {
    const { workspaceId, id, ownerId: userId, name, status } = connection;
    const notice = { workspaceId, dedupeKey: `sign-in:${id}` };
    const entry = { workspaceId, userId, kind: 'sign_in', name } as const;
    if (status === 'connected') {
      await this.notices.resolve(tx, notice);
      if (connection.auth !== 'none' && previous !== 'failed')
        await this.activity.record(tx, { ...entry, outcome: 'succeeded' });
    }
    const isRefused = status === 'needs_sign_in' || connection.problem?.code === 'credential_refused';
    // Whoever is setting a connection up sees its state already.
    if (!isRefused || previous === 'connecting') return;
    await this.activity.record(tx, { ...entry, outcome: 'expired' });
    await this.notices.raise(tx, {
      ...notice,
      userId,
      kind: 'sign_in',
      title: `${name} needs you to sign in again`,
      body: 'It no longer accepts its sign-in, so your bots cannot use it.',
      link: `/connections/${id}`,
    });
  }
}
