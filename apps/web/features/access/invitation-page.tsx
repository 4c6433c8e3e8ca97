import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { InvitationPreview } from '#contracts/accounts';
import {
  Form,
  type FormValues,
  Loaded,
  Notice,
  Skeleton,
  SoloPage,
  Submit,
  Tabs,
} from '../../components/index.ts';
import { queryClient, SESSION_KEY } from '../../core/api.ts';
import { api, dataOf, useApiQuery } from '../../core/index.ts';
import { signOut, startSession, useSession } from '../../core/session.ts';
import { CodeForm } from '../../shell/code-form.tsx';
import { SignInForm } from '../../shell/sign-in.tsx';
import { AccountFields, accountValues, BackToSignIn, IncompleteLink, useLinkToken } from './parts.tsx';

export function InvitationPage(): ReactNode {
  const token = useLinkToken();
  const preview = useApiQuery(
    ['invitation', token],
    () => api.POST('/api/invitations/preview', { body: { token } }),
    { enabled: token !== '' },
  );
  const { data } = preview;
  return (
    <SoloPage
      title={data ? `Join ${data.workspaceName}` : 'Your invitation'}
      description={
        data && `${data.invitedBy} invited you as ${data.role === 'admin' ? 'an admin' : 'a member'}.`
      }
      footer={(!token || preview.error) && <BackToSignIn />}
    >
      {token ? (
        <Loaded query={preview}>
          {(invitation) => <Acceptance token={token} invitation={invitation} />}
        </Loaded>
      ) : (
        <IncompleteLink />
      )}
    </SoloPage>
  );
}

function Acceptance({ token, invitation }: { token: string; invitation: InvitationPreview }): ReactNode {
  const session = useSession();
  const navigate = useNavigate();
  async function accept(): Promise<void> {
    const { id } = await dataOf(api.POST('/api/invitations/accept', { body: { token } }));
    await queryClient.invalidateQueries({ queryKey: SESSION_KEY });
    await navigate({ to: `/w/${id}` as string, replace: true });
  }
  async function signUp(form: FormValues, code?: string): Promise<void> {
    await startSession(
      api.POST('/api/auth/sign-up', { body: { ...accountValues(form), invitation: token, code } }),
    );
    await navigate({ to: '/', replace: true });
  }

  if (session.isPending) return <Skeleton />;
  const email = session.data?.user.email;
  if (email === invitation.email) {
    return (
      <Form onSubmit={accept}>
        <p className="text-center text-muted">You are signed in as {email}.</p>
        <Submit className="w-full">Join the workspace</Submit>
      </Form>
    );
  }
  if (email) {
    return (
      <Form onSubmit={signOut}>
        <Notice tone="warn" title={`This invitation is for ${invitation.email}.`}>
          You are signed in as {email}.
        </Notice>
        <Submit className="w-full">Sign out to continue</Submit>
      </Form>
    );
  }
  const newcomer = (
    <CodeForm onSubmit={signUp}>
      <AccountFields email={invitation.email} />
      <Submit className="w-full">Create account and join</Submit>
    </CodeForm>
  );
  return (
    <Tabs
      label="How to join"
      tabs={[
        { label: 'I am new here', content: newcomer },
        { label: 'I have an account', content: <SignInForm email={invitation.email} /> },
      ]}
    />
  );
}
