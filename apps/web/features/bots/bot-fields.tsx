import type { ReactNode } from 'react';
import { MAX_PERSONA_LENGTH } from '#contracts/bots';
import { Field, type FormValues, Input, Select, Textarea, TimeZoneOptions } from '../../components/index.ts';

interface Values {
  name: string;
  persona: string;
  timeZone: string;
}

export function BotFields({ name, persona, timeZone }: Values): ReactNode {
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label="Name">
          <Input name="name" defaultValue={name} maxLength={60} autoComplete="off" required />
        </Field>
        <Field label="Time zone">
          <Select name="timeZone" defaultValue={timeZone}>
            <TimeZoneOptions present={timeZone} />{' '}
          </Select>
        </Field>
      </div>
      <Field label="Persona" hint="Who it is and how it works, in your own words.">
        <Textarea
          name="persona"
          defaultValue={persona}
          maxLength={MAX_PERSONA_LENGTH}
          placeholder="You are a careful assistant who answers briefly."
        />
      </Field>
    </>
  );
}

export function botValues(form: FormValues): Values {
  return { name: form.text('name'), persona: form.text('persona'), timeZone: form.text('timeZone') };
}
