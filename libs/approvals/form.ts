import { z } from 'zod';
import type { Decision } from '#contracts/approvals';
import { fieldsOf, type FormField } from '#contracts/elicitation';
import { invalid } from '#errors';

type Values = NonNullable<Decision['form']>;

/** Checks kinds and choices. A server's patterns are never run here: it checks the rest itself. */
export function checkForm(schema: unknown, values: Values): Values {
  const shape = fieldsOf(schema).map((field) => [
    field.name,
    field.required ? valueOf(field) : valueOf(field).optional(),
  ]);
  const parsed = z.strictObject(Object.fromEntries(shape) as z.ZodRawShape).safeParse(values);
  if (parsed.success) return values;
  throw invalid('invalid_form', z.prettifyError(parsed.error), 'Correct the form, or decline it.');
}

function valueOf({ type, choices }: FormField): z.ZodType {
  const text = choices ? z.enum(choices.map(({ value }) => value)) : z.string();
  return { string: text, array: z.array(text), number: z.number(), integer: z.int(), boolean: z.boolean() }[
    type
  ];
}
