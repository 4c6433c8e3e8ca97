import { type ReactNode, useState } from 'react';
import { CODE_NEEDED } from '#contracts/accounts';
import { RoostError } from '#errors';
import { Button, Field, Form, type FormValues, Input, Notice, Submit } from '../components/index.ts';

export function CodeField({ hint, autoFocus }: { hint?: string; autoFocus?: boolean }): ReactNode {
  return (
    <Field label="Code" hint={hint}>
      <Input
        name="code"
        autoComplete="one-time-code"
        autoCapitalize="off"
        spellCheck={false}
        maxLength={100}
        className="font-mono"
        required
        autoFocus={autoFocus}
      />
    </Field>
  );
}

/** A `Form` whose request the server may want again with a code. A second step then asks for that. */
export function CodeForm({
  onSubmit,
  children,
}: {
  onSubmit: (values: FormValues, code?: string) => Promise<unknown>;
  children: ReactNode;
}): ReactNode {
  const [asked, setAsked] = useState<{ values: FormValues; reason: RoostError }>();
  async function begin(values: FormValues): Promise<void> {
    await onSubmit(values).catch((reason: unknown) => {
      if (!(reason instanceof RoostError) || reason.code !== CODE_NEEDED) throw reason;
      setAsked({ values, reason });
    });
  }
  return (
    <>
      {/* Hidden rather than removed, so that going back finds it filled in. */}
      <Form onSubmit={begin} className={asked && 'hidden'}>
        {children}
      </Form>
      {asked && (
        <Form onSubmit={(step) => onSubmit(asked.values, step.text('code'))}>
          <Notice tone="info" title={asked.reason.message} />
          <CodeField hint={asked.reason.fix} autoFocus />
          <Submit beside={<Button onClick={() => setAsked(undefined)}>Back</Button>}>Continue</Submit>
        </Form>
      )}
    </>
  );
}
