import { Injectable } from '@nestjs/common';
import { Approvals } from '#approvals';
import { type ButtonPress, ChatError } from '#chat-platforms';
import { Decision } from '#contracts/approvals';
import { PLATFORM_TITLES } from '#contracts/channels';
import type { Approval, Tx } from '#db';
import { forbidden, invalid, notFound, RoostError } from '#errors';
import { decisionOf, handleOf, readPress, tagOf } from '../approval-card.ts';
import { fromRoost } from '../wording.ts';
import type { Arrival } from './arrival.ts';

/** Decides approvals from a chat: only the owner, in their own chat, and only what was asked there. */
@Injectable()
export class Answers {
  constructor(private readonly approvals: Approvals) {}

  async press(arrival: Arrival, press: ButtonPress): Promise<void> {
    const note = await this.decidePress(arrival, press).catch((error: unknown) => {
      if (error instanceof RoostError) return error.message;
      throw error;
    });
    await arrival.commit(() => Promise.resolve());
    // The edited message says the same, so a note that fails is not missed.
    await arrival.account.platform.answerPress(press, note).catch((error: unknown) => {
      if (!(error instanceof ChatError)) throw error;
    });
  }

  /** `/answer #1a2b some words`. The handle may be left out while only one question is open. */
  async words(arrival: Arrival, typed: string): Promise<void> {
    requireOwner(arrival);
    const [, handle, words = ''] = /^(#[\da-f]{4}\b)?\s*(.*)$/is.exec(typed) ?? [];
    const open = await arrival.account.fenced(async (tx) => {
      const questions = await tx.approval.findMany({
        where: { kind: 'question', status: 'pending', deciderId: await ownerOf(tx, arrival) },
      });
      return askedHere(tx, arrival, questions);
    });
    const [question, other] = open.filter(({ id }) => !handle || handleOf(id) === handle.toLowerCase());
    if (!question) throw invalid('no_question', 'No such question is open.', 'Write to the bot as usual.');
    if (other) throw invalid('which_question', 'Several questions are open.', 'Begin as the question says.');
    const decision = Decision.safeParse({ verdict: 'allow', note: words });
    if (!decision.success) throw invalid('answer_too_long', 'That answer is too long.', 'Shorten it.');
    await this.decide(arrival, question.id, decision.data);
    await arrival.commit((tx) => arrival.answer(tx, fromRoost('The bot has your answer.')));
  }

  private async decidePress(arrival: Arrival, press: ButtonPress): Promise<string> {
    requireOwner(arrival);
    const pressed = readPress(press.value);
    if (!pressed) throw notFound('request');
    const [approval] = await arrival.account.fenced(async (tx) =>
      askedHere(tx, arrival, await tx.approval.findMany({ where: { id: pressed.approvalId } })),
    );
    if (!approval) throw notFound('request');
    const decision = decisionOf(approval, pressed.action);
    await this.decide(arrival, approval.id, decision);
    if (decision.verdict === 'deny') return 'Denied.';
    return decision.note ? 'Answered.' : 'Allowed.';
  }

  private async decide(arrival: Arrival, approvalId: string, decision: Decision): Promise<void> {
    const { account } = arrival;
    const userId = await account.fenced((tx) => ownerOf(tx, arrival));
    const from = PLATFORM_TITLES[account.platform.name];
    await this.approvals.decide(approvalId, decision, { workspaceId: account.workspaceId, userId, from });
  }
}

function requireOwner({ person, to }: Arrival): void {
  if (person.role === 'owner' && to.chat.id === person.id) return;
  throw forbidden('owner_only', "Only the bot's owner can answer this, in their own chat.", 'Ask its owner.');
}

async function ownerOf(tx: Tx, { account }: Arrival): Promise<string> {
  return (await tx.bot.findUniqueOrThrow({ where: { id: account.botId }, select: { ownerId: true } }))
    .ownerId;
}

async function askedHere(tx: Tx, { to }: Arrival, approvals: Approval[]): Promise<Approval[]> {
  const cards = await tx.outboxRow.findMany({
    where: { chatId: to.chat.id, subject: { in: approvals.map(({ id }) => tagOf(id)) } },
    select: { subject: true },
  });
  return approvals.filter(({ id }) => cards.some(({ subject }) => subject === tagOf(id)));
}
