import { type ReactNode, useState } from 'react';
import { renderSVG } from 'uqr';
import type { SecondFactorSecret } from '#contracts/second-factor';
import {
  CancelButton,
  CopyField,
  Field,
  Form,
  type FormValues,
  Input,
  Submit,
} from '../../components/index.ts';
import { api, dataOf } from '../../core/index.ts';
import { CodeField } from '../../shell/code-form.tsx';

export function PasswordField(): ReactNode {
  return (
    <Field label="Your password">
      <Input name="password" type="password" autoComplete="current-password" required />
    </Field>
  );
}

export function SecondFactorSetup({ onDone }: { onDone: (recoveryCodes: string[]) => void }): ReactNode {
  const [started, setStarted] = useState<SecondFactorSecret>();
  async function start(form: FormValues): Promise<void> {
    setStarted(
      await dataOf(api.POST('/api/me/second-factor', { body: { password: form.text('password') } })),
    );
  }
  async function confirm(form: FormValues): Promise<void> {
    const body = { code: form.text('code') };
    onDone((await dataOf(api.POST('/api/me/second-factor/confirm', { body }))).recoveryCodes);
  }

  if (!started) {
    return (
      <Form key="start" onSubmit={start}>
        <PasswordField />
        <Submit beside={<CancelButton />}>Continue</Submit>
      </Form>
    );
  }
  return (
    <Form key="confirm" onSubmit={confirm}>
      <p className="text-muted">Scan this with an authenticator app, then enter the code that it shows.</p>
      <img
        src={`data:image/svg+xml,${encodeURIComponent(renderSVG(started.uri, { border: 4 }))}`}
        alt="QR code of the secret"
        className="size-52 justify-self-center rounded-xl border"
      />
      <CopyField label="Or type this secret" value={started.secret} />
      <CodeField hint="Switching it on signs you out of every other browser." autoFocus />
      <Submit beside={<CancelButton />}>Switch on</Submit>
    </Form>
  );
}
