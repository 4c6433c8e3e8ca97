import { z } from 'zod';
import { Cap, type CapState } from '#contracts/usage';
import { SystemDb, type Tx } from '#db';
import { forbidden, type RoostError } from '#errors';
import { type MetricCollector, metricCollectors, metrics } from '#metrics';
import { Notices } from '#notices';
import { Extends, Settings } from '#platform';
import { type CapRow, columnsOf, endOf, freshStart, stateOf } from './cap-row.ts';

const Defaults = z.object({
  ROOST_INSTALLATION_DOLLARS: z.coerce.number().pipe(Cap.shape.dollars).default(1000),
  ROOST_INSTALLATION_TOKENS: z.coerce.number().pipe(Cap.shape.tokens).default(5_000_000_000),
});
const NOTICE_KIND = 'installation_budget';

/** The most that the operator pays for all workspaces together, however many people sign up. */
@Extends(metricCollectors)
export class InstallationCap implements MetricCollector {
  /** As JSON for the SQL functions. */
  readonly defaults: string;

  constructor(
    private readonly db: SystemDb,
    private readonly notices: Notices,
    settings: Settings,
  ) {
    const { ROOST_INSTALLATION_DOLLARS: dollars, ROOST_INSTALLATION_TOKENS: tokens } =
      settings.read(Defaults);
    this.defaults = JSON.stringify(columnsOf({ period: 'month', dollars, tokens }));
  }

  async read(): Promise<CapState> {
    const [{ row }] = await this.db.installation.$queryRaw<[{ row: CapRow }]>`
      SELECT to_jsonb(c) AS row FROM installation_cap_state(${this.defaults}::jsonb) c`;
    return stateOf(row);
  }

  async set(cap: Cap): Promise<CapState> {
    const columns = columnsOf(cap);
    await this.change((tx) =>
      tx.installationCap.upsert({ where: { id: 1 }, create: { id: 1, ...columns }, update: columns }),
    );
    return this.read();
  }

  /** Goes back to the default. */
  clear(): Promise<void> {
    return this.change((tx) => tx.installationCap.deleteMany());
  }

  async tellOperators({ period }: CapRow): Promise<void> {
    await this.db.across('installation cap', async (tx) => {
      const operators = await tx.membership.findMany({
        where: { user: { isOperator: true, deactivatedAt: null }, workspace: { suspendedAt: null } },
        distinct: 'userId',
        orderBy: { createdAt: 'asc' },
      });
      for (const { workspaceId, userId } of operators) {
        await this.notices.raise(tx, {
          workspaceId,
          userId,
          kind: NOTICE_KIND,
          dedupeKey: `cap installation ${endOf(period).toISOString()}`,
          title: 'The installation has reached its spending cap',
          body: `Calls that you pay for are refused in every workspace. Raise the cap in the admin area, or with \`roost admin cap\`. ${freshStart(period)}`,
          link: '/admin/workspaces',
        });
      }
    });
  }

  async collect(): Promise<void> {
    const cap = await this.read();
    for (const unit of ['dollars', 'tokens'] as const)
      metrics.capUsed.set({ unit }, cap[unit] > 0 ? cap.spent[unit] / cap[unit] : 1);
  }

  /** If the changed cap is reached too, that is news again. */
  private change(write: (tx: Tx) => Promise<unknown>): Promise<void> {
    return this.db.across('installation cap', async (tx) => {
      await write(tx);
      const open = await tx.notice.findMany({ where: { kind: NOTICE_KIND, resolvedAt: null } });
      for (const notice of open) await this.notices.resolve(tx, notice);
    });
  }
}

/** Without figures, which are the operator's business. */
export function installationCapReached({ period }: CapRow): RoostError {
  return forbidden(
    'cap_reached',
    `This installation has reached its cap on the included models for the ${period}.`,
    `The operator has been told, and can raise it. A model with the workspace's own key still works. ${freshStart(period)}`,
  );
}
