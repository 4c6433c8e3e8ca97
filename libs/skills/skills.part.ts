import { isSeq } from 'yaml';
import { BotChanges } from '#bots';
import { Extends } from '#platform';
import { type Incoming, type Outgoing, type TransferPart, transferParts } from '#transfer';
import { HomeSkills } from './home-skills.ts';

/** The skills' files move with the home. This moves which of them are switched off. */
@Extends(transferParts)
export class SkillsPart implements TransferPart {
  readonly title = 'Skills';

  constructor(
    private readonly skills: HomeSkills,
    private readonly changes: BotChanges,
  ) {}

  async import(incoming: Incoming): Promise<void> {
    const { workspaceId, botId } = incoming.held;
    const listed = (await incoming.readConfig()).getIn(['skills', 'disabled']);
    const off = isSeq(listed) ? listed.items.map(String) : [String(listed)];
    const data = (await this.skills.list(incoming.held)).map(({ name }) => ({
      workspaceId,
      botId,
      name,
      origin: 'upload',
      enabled: !off.includes(name),
    }));
    await this.changes.commit(workspaceId, async (tx, affects) => {
      await tx.skillRecord.createMany({ data, skipDuplicates: true });
      affects(botId);
    });
  }

  async export({ held, config }: Outgoing): Promise<void> {
    const off = await held.fenced((tx) =>
      tx.skillRecord.findMany({ where: { botId: held.botId, enabled: false } }),
    );
    if (off.length > 0) config.skills = { disabled: off.map(({ name }) => name) };
  }
}
