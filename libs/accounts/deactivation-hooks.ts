import type { Ended } from '#contracts/admin';
import type { Tx } from '#db';
import { extensionPoint } from '#platform';

/** Ends what a feature does for a person, so that it stays ended if they are reactivated. */
export interface DeactivationHook {
  /** `tx` sees every workspace. It gives counts for the operator, and `afterCommit` runs once that has committed. */
  deactivated(tx: Tx, userId: string): Promise<{ ended: Partial<Ended>; afterCommit?: () => Promise<void> }>;
}

export const deactivationHooks = extensionPoint<DeactivationHook>();
