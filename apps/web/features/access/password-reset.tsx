import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import {
  Field,
  Form,
  type FormValues,
  Input,
  Loaded,
  Notice,
  SoloPage,
  Submit,
} from '../../components/index.ts';
import { api } from '../../core/index.ts';
import { startSession } from '../../core/session.ts';
import { CodeForm } from '../../shell/code-form.tsx';
import { useInstallation } from '../../shell/sign-in.tsx';
import { BackToSignIn, IncompleteLink, NewPasswordField, useLinkToken } from './parts.tsx';

export function ForgotPasswordPage(): ReactNode {
  return (
    <SoloPage title="Reset your password" footer={<BackToSignIn />}>
      <Loaded query={useInstallation()}>
        {({ mailAvailable }) =>
          mailAvailable ? (
            <ResetRequest />
          ) : (
            <Notice title="This installation sends no mail.">Ask its operator for a reset link.</Notice>
          )
        }
      </Loaded>
    </SoloPage>
  );
}

function ResetRequest(): ReactNode {
  const [askedFor, setAskedFor] = useState<string>();
  async function ask(form: FormValues): Promise<void> {
    const email = form.text('email');
    await api.POST('/api/auth/forgot-password', { body: { email } });
    setAskedFor(email);
  }
  if (askedFor) {
    return (
      <Notice tone="ok" title="Check your mail.">
        If {askedFor} has an account, a link is on its way.
      </Notice>
    );
  }
  return (
    <Form onSubmit={ask}>
      <Field label="Email">
        <Input name="email" type="email" autoComplete="username" required autoFocus />
      </Field>
      <Submit className="w-full">Send a reset link</Submit>
    </Form>
  );
}

export function ResetPasswordPage(): ReactNode {
  const token = useLinkToken();
  const navigate = useNavigate();
  async function reset(form: FormValues, code?: string): Promise<void> {
    await startSession(
      api.POST('/api/auth/reset-password', { body: { token, password: form.text('password'), code } }),
    );
    await navigate({ to: '/', replace: true });
  }
  return (
    <SoloPage
      title="Choose a new password"
      description="This signs you out everywhere. It also removes your tokens, MCP clients, SSH keys, paired chats, invitations and webhook, in case someone else set them up."
      footer={<BackToSignIn />}
    >
      {token ? (
        <CodeForm onSubmit={reset}>
          <NewPasswordField label="New password" />
          <Submit className="w-full">Save and sign in</Submit>
        </CodeForm>
      ) : (
        <IncompleteLink />
      )}
    </SoloPage>
  );
}
