import type { Run, Tx } from '#db';

/** The origin of a run that carries on after an approval. Its `originRef` is the id of the run that began it all. */
export const CONTINUATION = 'approval';

type Started = Pick<Run, 'id' | 'origin' | 'originRef'>;

/** The run itself or, for a continuation, the one whose schedule or chat it belongs to. */
export async function firstRunOf<Given extends Started>(
  tx: Tx,
  run: Given,
): Promise<Given | (Started & Pick<Run, 'authorId'>)> {
  if (run.origin !== CONTINUATION || !run.originRef) return run;
  const select = { id: true, origin: true, originRef: true, authorId: true };
  return (await tx.run.findUnique({ where: { id: run.originRef }, select })) ?? run;
}
