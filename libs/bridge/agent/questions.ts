import type { ElicitRequestFormParams } from '@modelcontextprotocol/server';
import { z } from 'zod';

const Clarify = z.object({ question: z.string().trim().min(1), choices: z.array(z.string()).nullish() });
const Accepted = z.object({ action: z.literal('accept'), content: z.object({ answer: z.string() }) });

/** The form for a call of `clarify`. Its choices are suggestions, so the answer stays free text. */
export function questionForm(tool: string, input: unknown): ElicitRequestFormParams | undefined {
  const asked = tool === 'clarify' ? Clarify.safeParse(input).data : undefined;
  if (!asked) return undefined;
  const hint = asked.choices?.length ? { description: `For example: ${asked.choices.join('; ')}` } : {};
  return {
    message: asked.question,
    requestedSchema: {
      type: 'object',
      properties: { answer: { type: 'string', title: 'Answer', ...hint } },
      required: ['answer'],
    },
  };
}

export function answerIn(response: unknown): string {
  return Accepted.safeParse(response).data?.content.answer ?? '(The user did not answer.)';
}
