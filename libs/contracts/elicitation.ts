import { z } from 'zod';

const Titled = z.array(z.object({ const: z.string(), title: z.string().optional() })).optional();
const Choices = z.object({ enum: z.array(z.string()).optional(), oneOf: Titled, anyOf: Titled });

const Property = Choices.extend({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']).default('string'),
  title: z.string().optional(),
  description: z.string().optional(),
  default: z.unknown().optional(),
  items: Choices.optional(),
});

/** The flat forms that MCP servers may ask for. */
export const FormSchema = z.object({
  properties: z.record(z.string(), Property).default({}),
  required: z.array(z.string()).default([]),
});

export interface FormField {
  name: string;
  label: string;
  description: string | undefined;
  type: z.infer<typeof Property>['type'];
  required: boolean;
  initial: unknown;
  choices: { value: string; label: string }[] | undefined;
}

export function fieldsOf(schema: unknown): FormField[] {
  const { properties, required } = FormSchema.parse(schema);
  return Object.entries(properties).map(([name, property]) => {
    const source = property.items ?? property;
    const titled = (source.oneOf ?? source.anyOf)?.map((choice) => ({
      value: choice.const,
      label: choice.title ?? choice.const,
    }));
    return {
      name,
      label: property.title ?? name,
      description: property.description,
      type: property.type,
      required: required.includes(name),
      initial: property.default,
      choices: titled ?? source.enum?.map((value) => ({ value, label: value })),
    };
  });
}
