import type { ErrorBody } from '#contracts/common';
import type { Attachment, Run, ToolPart } from '#contracts/conversations';
import { answerOf } from '../run-text.ts';

const MAX_REASON_LENGTH = 1000;

export interface Outcome {
  state: 'delivered' | 'silent' | 'waiting' | 'failed' | 'stopped';
  /** Empty if there is nothing to deliver. */
  text: string;
  files: Attachment[];
  failure?: ErrorBody;
  /** The names of the connections that answered it. */
  used: string[];
}

/** What a scheduled run came to. A run that ended well can still have failed at its task. */
export function outcomeOf(run: Pick<Run, 'status' | 'reason' | 'parts'>, mayStaySilent: boolean): Outcome {
  const nothing = { text: '', files: [], used: [] };
  if (run.status === 'cancelled' || run.reason?.code === 'bot_paused')
    return { ...nothing, state: 'stopped' };
  if (run.reason) return { ...nothing, state: 'failed', failure: run.reason };

  const answer = answerOf(run);
  if (answer.verdict === 'failed') {
    const message = answer.text.slice(0, MAX_REASON_LENGTH) || 'The bot could not do the task.';
    return {
      ...nothing,
      state: 'failed',
      failure: { code: 'task_failed', message, fix: "Open the run in the schedule's history." },
    };
  }
  const calls = run.parts.filter((part): part is ToolPart => part.type === 'tool');
  const files = run.parts.flatMap((part) => (part.type === 'file' ? [part.attachment] : []));
  const signedOut = calls.find(({ errorCode }) => errorCode === 'sign_in_required')?.connection;
  if (signedOut) {
    const failure = {
      code: 'connection_missing',
      message: `The connection ${signedOut.name} is signed out.`,
      fix: 'Sign in again under Connections.',
    };
    return { state: 'failed', text: answer.text, files, used: [], failure };
  }

  const used = [
    ...new Set(
      calls.flatMap(({ state, connection }) =>
        connection && state === 'succeeded' ? [connection.name] : [],
      ),
    ),
  ];
  if (run.status === 'waiting') return { state: 'waiting', text: answer.text, files, used };
  if (answer.text || files.length > 0) return { state: 'delivered', text: answer.text, files, used };
  return mayStaySilent
    ? { state: 'silent', text: '', files, used }
    : { state: 'delivered', text: 'Nothing to report.', files, used };
}
