import type { ReactNode } from 'react';
import type { ModelChange, ModelDetails } from '#contracts/models';
import { invalid } from '#errors';
import { cn, Field, type FormValues, Input, Select } from '../../components/index.ts';

export function ModelOptions({ model, className }: { model?: ModelDetails; className?: string }): ReactNode {
  const price = { type: 'number', min: 0, step: 'any', placeholder: 'Not set' };
  return (
    <div className={cn('grid gap-4 sm:grid-cols-3', className)}>
      <Field label="Shown as" className="col-span-full">
        <Input name="label" defaultValue={model?.label} placeholder="The model's name" maxLength={200} />
      </Field>
      <Field label="Context, in tokens">
        <Input
          name="context"
          type="number"
          min={1}
          defaultValue={model?.contextLength}
          placeholder="Automatic"
        />
      </Field>
      <Field label="Longest reply">
        <Input
          name="reply"
          type="number"
          min={256}
          defaultValue={model?.maxOutputTokens}
          placeholder="Automatic"
        />
      </Field>
      <Field label="Reads images">
        <Select name="vision" defaultValue={model ? String(model.vision) : ''}>
          {!model && <option value="">Default</option>}
          <option value="true">Yes</option>
          <option value="false">No</option>
        </Select>
      </Field>
      <Field label="Input price">
        <Input name="input" defaultValue={model?.prices?.input} {...price} />
      </Field>
      <Field label="Cached input price">
        <Input name="cached" defaultValue={model?.prices?.cachedInput} {...price} />
      </Field>
      <Field label="Output price">
        <Input name="output" defaultValue={model?.prices?.output} {...price} />
      </Field>
      <p className="col-span-full -mt-2 text-[0.8125rem] text-muted">
        Prices are in US dollars per million tokens.
      </p>
    </div>
  );
}

/** What was left empty is left out. */
export function optionValues(form: FormValues): ModelChange {
  const number = (name: string): number | undefined =>
    form.text(name) ? Number(form.text(name)) : undefined;
  const [input, output, cachedInput] = [number('input'), number('output'), number('cached')];
  const priced = input !== undefined && output !== undefined;
  if (!priced && (input ?? output ?? cachedInput) !== undefined) {
    throw invalid(
      'partial_prices',
      'The prices are incomplete.',
      'Give both an input and an output price, or none.',
    );
  }
  return {
    label: form.text('label').trim() || undefined,
    contextLength: number('context'),
    maxOutputTokens: number('reply'),
    vision: form.text('vision') ? form.text('vision') === 'true' : undefined,
    prices: priced ? { input, output, cachedInput } : undefined,
  };
}
