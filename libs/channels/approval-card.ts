import { type Button, codeBlock, literally, type PlatformName, setupGuide, shorten } from '#chat-platforms';
import { type ApprovalSubject, type Decision, rememberedScope } from '#contracts/approvals';
import type { Approval } from '#db';
import { MAX_CHAT_TEXT } from './outbox.ts';
import { fromRoost } from './wording.ts';

export type Asked = Pick<Approval, 'id' | 'title' | 'subject'>;

export interface Card {
  text: string;
  buttons: Button[];
}

/** Characters that do not show, or that reorder what does. */
const HIDDEN = /[^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}]/gu;
const MAX_LABEL_LENGTH = 60;

/** Names the approval in the outbox, and begins the value of each of its buttons. */
export const tagOf = (approvalId: string): string => `approval:${approvalId}`;

/** Tells open questions apart. */
export const handleOf = (approvalId: string): string => `#${approvalId.slice(-4)}`;

function exactly(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return codeBlock(text.replace(HIDDEN, (found) => found.split('').map(escape).join('')));
}

interface Setting {
  botName: string;
  platform: PlatformName;
  url: string;
}

export function cardFor(approval: Asked, setting: Setting): Card {
  const button = (label: string, action: string, style?: Button['style']): Button => ({
    label,
    value: `${tagOf(approval.id)}:${action}`,
    style,
  });
  const subject = approval.subject as ApprovalSubject;
  const heading = fromRoost(`${literally(approval.title)}. [Open it](${setting.url})`);
  const text = [heading, ...detailsOf(approval.id, subject, setting)].join('\n\n');
  const decline = button(subject.kind === 'question' ? 'Decline' : 'Deny', 'deny', 'danger');
  // Nobody should allow what they have seen only a part of.
  if (text.length > MAX_CHAT_TEXT)
    return {
      text: `${heading}\n\nIt is too long to show here, so read and allow it there.`,
      buttons: [decline],
    };

  const offered: Record<ApprovalSubject['kind'], Button[]> = {
    tool: [button('Allow once', 'allow', 'primary'), button('Always allow', 'always')],
    command: [button('Allow once', 'allow', 'primary')],
    schedule: [button('Allow', 'allow', 'primary')],
    hosts: [button('Allow', 'allow', 'primary')],
    question: choicesOf(approval).map((choice, index) =>
      button(shorten(`${index + 1}. ${choice.replace(/\s+/g, ' ')}`, MAX_LABEL_LENGTH), String(index)),
    ),
    elicitation: [],
  };
  return { text, buttons: [...offered[subject.kind], decline] };
}

function detailsOf(id: string, subject: ApprovalSubject, { botName, platform }: Setting): string[] {
  switch (subject.kind) {
    case 'tool': {
      const { name, account } = subject.connection;
      return [
        literally(`${subject.tool} on ${name}${account ? `, as ${account}` : ''}. ${subject.reason}`),
        exactly(subject.arguments),
        literally(`Always allow: ${rememberedScope(botName, subject)}`),
      ];
    }
    case 'command':
      return [literally(subject.reason), exactly(subject.command)];
    case 'schedule':
      return [literally(subject.reason), exactly(subject.summary)];
    case 'hosts':
      return [exactly(subject.hosts.join('\n')), 'Allowed hosts are remembered for this bot.'];
    case 'question': {
      const choices = subject.choices.map((choice, index) => `${index + 1}. ${choice}`);
      const command = `${setupGuide(platform).commandPrefix}answer ${handleOf(id)}`;
      return [
        exactly([subject.question, ...choices].join('\n')),
        `To answer in your own words, begin with \`${command}\`.`,
      ];
    }
    case 'elicitation':
      return [
        literally(`${subject.connection.name} asks:`),
        exactly(subject.message),
        'Answer it in the workspace.',
      ];
  }
}

function choicesOf({ subject }: Asked): string[] {
  return (subject as { choices?: string[] }).choices ?? [];
}

export function readPress(value: string): { approvalId: string; action: string } | undefined {
  const [, approvalId, action] = /^approval:([\da-f-]{36}):(\w+)$/.exec(value) ?? [];
  return approvalId && action ? { approvalId, action } : undefined;
}

export function decisionOf(approval: Asked, action: string): Decision {
  if (action === 'deny') return { verdict: 'deny' };
  return { verdict: 'allow', remember: action === 'always', note: choicesOf(approval)[Number(action)] };
}

/** The line that takes the place of the buttons. */
export function endingOf({ kind, status, note, remember, decidedBy, decidedFrom }: Approval): string {
  if (status === 'expired') return '**Expired.**';
  if (status === 'void') return `**No longer open.** ${literally(note ?? '')}`;
  const allowed = kind === 'question' ? 'Answered' : remember ? 'Allowed from now on' : 'Allowed';
  const by = literally(`by ${decidedBy}, from ${decidedFrom}${note ? `: ${shorten(note, 200)}` : '.'}`);
  return `**${status === 'allowed' ? allowed : 'Denied'}** ${by}`;
}
