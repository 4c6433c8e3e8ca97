import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Form, type FormValues, Notice, SoloPage, Submit } from '../../components/index.ts';
import { api } from '../../core/index.ts';
import { startSession } from '../../core/session.ts';
import { CodeForm } from '../../shell/code-form.tsx';
import { useInstallation } from '../../shell/sign-in.tsx';
import { AccountFields, accountValues, BackToSignIn, IncompleteLink, useLinkToken } from './parts.tsx';

export function SetupPage(): ReactNode {
  const token = useLinkToken();
  const navigate = useNavigate();
  const done = useInstallation().data?.needsSetup === false;
  async function setUp(form: FormValues): Promise<void> {
    await startSession(api.POST('/api/auth/setup', { body: { ...accountValues(form), token } }));
    await navigate({ to: '/setup/model' as string, replace: true });
  }
  if (done) {
    return (
      <SoloPage title="Roost is already set up" footer={<BackToSignIn />}>
        <Notice>The set-up link works once, and it has been used.</Notice>
      </SoloPage>
    );
  }
  return (
    <SoloPage
      title="Welcome to Roost"
      description="Create the first account. It is the operator's, and runs this installation."
    >
      {token ? (
        <Form onSubmit={setUp}>
          <AccountFields />
          <Submit className="w-full">Create account</Submit>
        </Form>
      ) : (
        <IncompleteLink />
      )}
    </SoloPage>
  );
}

export function SignUpPage(): ReactNode {
  const navigate = useNavigate();
  const closed = useInstallation().data?.signup === 'invite';
  async function signUp(form: FormValues, code?: string): Promise<void> {
    await startSession(api.POST('/api/auth/sign-up', { body: { ...accountValues(form), code } }));
    await navigate({ to: '/', replace: true });
  }
  return (
    <SoloPage
      title="Create your account"
      description="Bots that remember you, use your apps and never clock off."
      footer={<BackToSignIn />}
    >
      {closed ? (
        <Notice title="This installation is by invitation.">Ask a workspace's admin to invite you.</Notice>
      ) : (
        <CodeForm onSubmit={signUp}>
          <AccountFields />
          <Submit className="w-full">Create account</Submit>
        </CodeForm>
      )}
    </SoloPage>
  );
}
