import { Link, useLocation } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { MIN_PASSWORD_LENGTH } from '#contracts/accounts';
import { Field, type FormValues, Input, Notice } from '../../components/index.ts';

/** A link's secret follows the #, which keeps it out of every server's log. */
export function useLinkToken(): string {
  return useLocation().hash;
}

export function IncompleteLink(): ReactNode {
  return (
    <Notice tone="warn" title="This link is incomplete.">
      Open the whole link, including what follows the #.
    </Notice>
  );
}

export function BackToSignIn(): ReactNode {
  return (
    <Link to="/" className="link justify-self-center">
      Go to sign-in
    </Link>
  );
}

export function NewPasswordField({ label = 'Password' }: { label?: string }): ReactNode {
  return (
    <Field label={label} hint={`At least ${MIN_PASSWORD_LENGTH} characters.`}>
      <Input
        name="password"
        type="password"
        autoComplete="new-password"
        minLength={MIN_PASSWORD_LENGTH}
        required
      />
    </Field>
  );
}

export function AccountFields({ email }: { email?: string }): ReactNode {
  return (
    <>
      <Field label="Your name">
        <Input name="name" autoComplete="name" maxLength={80} required autoFocus />
      </Field>
      <Field label="Email">
        <Input
          name="email"
          type="email"
          autoComplete="username"
          defaultValue={email}
          readOnly={Boolean(email)}
          required
        />
      </Field>
      <NewPasswordField />
    </>
  );
}

export function accountValues(form: FormValues): { name: string; email: string; password: string } {
  return { name: form.text('name'), email: form.text('email'), password: form.text('password') };
}
