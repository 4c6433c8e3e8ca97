import { Extends } from '#platform';
import { type Outgoing, type TransferPart, transferParts } from './parts.ts';

/** An export names the bot's variables in `.env`, without their values. */
@Extends(transferParts)
export class VariablesPart implements TransferPart {
  readonly title = 'Variables';

  /** Most of a `.env` is providers' keys, which a bot must not be able to read. The checklist names them. */
  import(): Promise<void> {
    return Promise.resolve();
  }

  async export({ held, variables }: Outgoing): Promise<void> {
    const rows = await held.fenced((tx) =>
      tx.botVariable.findMany({ where: { botId: held.botId }, select: { name: true } }),
    );
    for (const { name } of rows) variables.add(name);
  }
}
