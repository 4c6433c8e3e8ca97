import type { z } from 'zod';
import pLimit from 'p-limit';
import type { CheckStep } from '#contracts/connections';
import { type Prisma, storableJson, SystemDb, TenantDb } from '#db';
import { RoostError, unavailable } from '#errors';
import { asConnectionError, diagnose, Redactor, type SavedTools, type Stage } from '#mcp-client';
import { Extends, Log } from '#platform';
import { type JobHandler, jobHandlers, type Sweep, sweeps } from '#queue';
import { type ConnectionRow, infoOf, MCP_KIND } from '../connection-info.ts';
import { checkJob, ConnectionSignals } from '../connection-signals.ts';
import { BotConnections } from './bot-connections.ts';
import { ConnectionOpener, type OpenedConnection } from './connection-opener.ts';
import { ConnectionRecords, type Finding } from './connection-records.ts';
import { ServerDetection } from './server-detection.ts';

const HEARTBEAT_MS = 4000;
/** A test that has been silent for this long is taken for lost. */
const LOST_AFTER_MS = 15_000;

type Check = z.infer<typeof checkJob.payload>;

/** Connects once, stores each step as it is known, and ends by storing the tools and the status. */
@Extends(jobHandlers)
export class ConnectionChecker implements JobHandler<Check> {
  readonly job = checkJob;

  constructor(
    private readonly db: TenantDb,
    private readonly opener: ConnectionOpener,
    private readonly records: ConnectionRecords,
    private readonly connections: BotConnections,
    private readonly detection: ServerDetection,
    private readonly log: Log,
  ) {}

  async handle(check: Check): Promise<void> {
    const [row] = await this.db.run(check.workspaceId, (tx) =>
      tx.connection.updateManyAndReturn({
        where: { id: check.id, checkId: check.checkId, OR: [{ checkState: 'queued' }, lost()] },
        data: { checkState: 'running', checkSteps: [], checkedAt: new Date() },
      }),
    );
    if (!row) return;
    const steps: CheckStep[] = [];
    const replaced = new AbortController();
    const inTurn = pLimit(1);
    const stored = (): Prisma.ConnectionUpdateInput => ({
      checkSteps: storableJson(steps),
      checkedAt: new Date(),
    });
    const save = async (): Promise<void> => {
      const { count } = await this.db.run(row.workspaceId, (tx) =>
        tx.connection.updateMany({ where: { id: row.id, checkId: row.checkId }, data: stored() }),
      );
      if (count === 0) replaced.abort();
    };
    const saveSoon = (): void => {
      if (inTurn.pendingCount === 0) this.log.background("saving a test's steps", inTurn(save));
    };
    const heartbeat = setInterval(saveSoon, HEARTBEAT_MS).unref();
    const onStep = (step: CheckStep): void => {
      steps.push(step);
      saveSoon();
    };
    const finding = await this.examine(row, onStep, replaced.signal)
      .catch((error: unknown): Finding => {
        steps.push(failedStep('configuration', this.explain(error, row)));
        return {};
      })
      .finally(() => clearInterval(heartbeat));
    const failed = steps.find(({ status }) => status === 'failed');
    const problem = failed
      ? { code: failed.code ?? 'connection_failed', message: failed.summary, fix: failed.fix ?? '' }
      : null;
    await inTurn(() =>
      this.records.store(check, {
        ...finding,
        problem,
        columns: { ...finding.columns, ...stored(), checkState: 'done' },
      }),
    );
  }

  /** Even an unexpected error ends the test, or the sweep would repeat it for ever. */
  private explain(error: unknown, row: ConnectionRow): RoostError {
    if (error instanceof RoostError) return error;
    this.log.error('a connection could not be tested', { connectionId: row.id, error });
    return unavailable(
      'internal_error',
      'Roost could not test this connection.',
      'Try again, or tell the operator.',
    );
  }

  private async examine(
    row: ConnectionRow,
    onStep: (step: CheckStep) => void,
    signal: AbortSignal,
  ): Promise<Finding> {
    const refusal = await this.db.run(row.workspaceId, (tx) => this.connections.refusalOf(tx, infoOf(row)));
    if (refusal) throw refusal;
    const opened = await this.opener.open(row);
    try {
      let offer: SavedTools | undefined;
      const toolStore = {
        load: () => Promise.resolve(undefined),
        save: async (found: SavedTools) => void (offer = found),
      };
      const { entry, ports, elicitation } = opened;
      const diagnosis = await diagnose(infoOf(row).alias, entry, { ...ports, toolStore }, onStep, {
        signal,
        elicitation,
      });
      if (row.kind === MCP_KIND && !diagnosis.ok) await this.detection.adapt(row, opened, diagnosis);
      const account = diagnosis.ok ? await verify(opened, onStep) : undefined;
      return { offer, columns: account ? { account } : {} };
    } finally {
      await opened.guard.close();
    }
  }
}

/** A server may list its tools to anyone, and a built-in app always does. Gives the account's name, if known. */
async function verify(
  opened: OpenedConnection,
  onStep: (step: CheckStep) => void,
): Promise<string | undefined> {
  try {
    await opened.credentials?.refreshAhead(0);
    return (await opened.verify?.())?.account;
  } catch (error) {
    onStep(failedStep('sign-in', asConnectionError(error, 'sign-in', new Redactor(opened.entry).redact)));
    return undefined;
  }
}

function failedStep(name: Stage, { code, message, fix }: RoostError): CheckStep {
  return { name, status: 'failed', summary: message, details: [], code, fix };
}

function lost(): Prisma.ConnectionWhereInput {
  return { checkState: { not: 'done' }, checkedAt: { lt: new Date(Date.now() - LOST_AFTER_MS) } };
}

/** Queues again the tests whose job vanished or whose worker died. */
@Extends(sweeps)
export class LostCheckSweep implements Sweep {
  readonly everyMs = 10_000;
  readonly onlyIf = "SELECT FROM connections WHERE check_state <> 'done'";

  constructor(
    private readonly db: SystemDb,
    private readonly signals: ConnectionSignals,
  ) {}

  async sweep(): Promise<void> {
    const checks = await this.db.across(
      'lost connection tests',
      (tx) => tx.$queryRaw<Check[]>`
      SELECT workspace_id AS "workspaceId", id, check_id AS "checkId" FROM connections
      WHERE check_state <> 'done' AND checked_at < ${new Date(Date.now() - LOST_AFTER_MS)} LIMIT 200`,
    );
    for (const check of checks) this.signals.queueCheck(check);
  }
}
