import { z } from 'zod';
import { Id } from './common.ts';

export const Policy = z.enum(['allow', 'ask', 'block']).meta({ id: 'Policy' });
export type Policy = z.infer<typeof Policy>;

export const RULE_TESTS = {
  equals: 'is',
  starts_with: 'starts with',
  contains: 'contains',
  in_domain: 'has addresses at',
  at_most: 'is at most',
  more_than: 'is more than',
} as const;

export const Condition = z
  .strictObject({
    argument: z.string().trim().min(1).max(200).describe('Its name, with dots for a nested one.'),
    test: z.enum(Object.keys(RULE_TESTS) as [keyof typeof RULE_TESTS]),
    value: z.string().trim().min(1).max(500),
  })
  .refine(({ test, value }) => !['at_most', 'more_than'].includes(test) || Number.isFinite(Number(value)), {
    path: ['value'],
    message: 'Write a plain number, such as 100 or 2.5.',
  });
export type Condition = z.infer<typeof Condition>;

export const Rule = z
  .strictObject({ policy: Policy, when: z.array(Condition).min(1).max(10).describe('All must hold.') })
  .meta({ id: 'Rule' });
export type Rule = z.infer<typeof Rule>;

export function describeRule({ policy, when }: Rule): string {
  const conditions = when.map(({ argument, test, value }) => `${argument} ${RULE_TESTS[test]} ${value}`);
  return `${policy} when ${conditions.join(' and ')}`;
}

export const ToolPolicy = z
  .object({
    name: z.string(),
    description: z.string(),
    arguments: z.array(z.string()),
    effect: z.enum(['read', 'reversible', 'write']),
    policy: Policy.describe('What applies when no rule does.'),
    isDefault: z.boolean(),
    rules: z.array(Rule),
    knownRecipients: z
      .boolean()
      .nullable()
      .describe('Allowed to people written to before. Null if it has no recipients.'),
    rememberedFor: z.array(z.object({ id: Id, name: z.string() })).describe('Bots that may use it unasked.'),
    held: z
      .object({
        fingerprint: z.string(),
        before: z.string().nullable().describe('Null for a new tool.'),
        after: z.string(),
      })
      .nullable()
      .describe('Its definition waits for review, and no bot can use it.'),
  })
  .meta({ id: 'ToolPolicy' });
export type ToolPolicy = z.infer<typeof ToolPolicy>;

const ToolName = z.string().min(1).max(500);

export const PolicyChange = z.strictObject({
  tools: z.array(ToolName).min(1).max(2000),
  policy: Policy.nullable()
    .optional()
    .describe('Null for the default. Setting it withdraws remembered choices.'),
  rules: z.array(Rule).max(20).optional(),
  knownRecipients: z.boolean().optional(),
  forget: Id.optional().describe('The bot whose remembered choice to withdraw.'),
});
export type PolicyChange = z.infer<typeof PolicyChange>;

export const ToolReview = z.strictObject({
  tools: z
    .array(z.strictObject({ name: ToolName, fingerprint: z.string().max(100) }))
    .min(1)
    .max(2000),
});
export type ToolReview = z.infer<typeof ToolReview>;
