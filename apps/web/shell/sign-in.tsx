import { Link, useLocation } from '@tanstack/react-router';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Installation } from '#contracts/accounts';
import { Field, type FormValues, Input, Notice, SoloPage, Submit } from '../components/index.ts';
import { api, useApiQuery } from '../core/index.ts';
import { startSession } from '../core/session.ts';
import { CodeForm } from './code-form.tsx';

export function useInstallation(): UseQueryResult<Installation> {
  return useApiQuery(['installation'], () => api.GET('/api/installation'));
}

export function SignInPage(): ReactNode {
  const installation = useInstallation().data;
  const footer =
    installation?.signup === 'open' ? (
      <p>
        New here?{' '}
        <Link to="/sign-up" className="link">
          Create an account
        </Link>
      </p>
    ) : (
      <p>New here? Ask a workspace's admin for an invitation.</p>
    );
  return (
    <SoloPage
      title="Sign in to Roost"
      description="Your bots kept working while you were away."
      footer={footer}
    >
      {installation?.needsSetup && (
        <Notice tone="info" title="This installation has no operator yet.">
          If it is yours, open the set-up link that Roost printed when it started.
        </Notice>
      )}
      <SignInForm />
    </SoloPage>
  );
}

export function SignInForm({ email }: { email?: string }): ReactNode {
  const sso = useApiQuery(['sso'], () => api.GET('/api/auth/sso')).data;
  const { href } = useLocation();
  const signIn = (form: FormValues, code?: string): Promise<void> =>
    startSession(
      api.POST('/api/auth/sign-in', {
        body: { email: form.text('email'), password: form.text('password'), code },
      }),
    );
  return (
    <CodeForm onSubmit={signIn}>
      <Field label="Email">
        <Input name="email" type="email" autoComplete="username" defaultValue={email} required autoFocus />
      </Field>
      <Field label="Password">
        <Input name="password" type="password" autoComplete="current-password" required />
      </Field>
      <Submit className="w-full">Sign in</Submit>
      {sso?.available && (
        <Link to="/sso" state={{ returnTo: href } as never} className="link justify-self-center">
          Sign in with your company
        </Link>
      )}
      <Link to="/forgot-password" className="link justify-self-center text-[0.8125rem]">
        Forgot your password?
      </Link>
    </CodeForm>
  );
}
