import { Link, useLocation, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { MAX_RETURN_PATH, SSO_PROBLEMS, type SsoRedirect } from '#contracts/sso';
import {
  Card,
  Field,
  Form,
  Input,
  Loaded,
  Notice,
  Section,
  SoloPage,
  Status,
  Submit,
} from '../../components/index.ts';
import { api, dataOf, useApiQuery } from '../../core/index.ts';

async function follow(reply: Promise<{ data?: SsoRedirect }>): Promise<void> {
  location.assign((await dataOf(reply)).url);
}

export function SignOnPage(): ReactNode {
  const code = (useParams({ strict: false }) as { problem?: string }).problem;
  // The page that asked for the sign-in, such as an invitation or an MCP client's request.
  const { returnTo: asked = '' } = useLocation().state as { returnTo?: string };
  const returnTo = asked.length <= MAX_RETURN_PATH ? asked || undefined : undefined;
  const problem = Object.entries(SSO_PROBLEMS).find(([known]) => known === code)?.[1];
  return (
    <SoloPage
      title="Sign in with your company"
      footer={
        <Link to="/sign-in" className="link">
          Use a password instead
        </Link>
      }
    >
      {problem && (
        <Notice tone="danger" title={problem.message}>
          {problem.fix}
        </Notice>
      )}
      <Form
        onSubmit={(form) =>
          follow(api.POST('/api/auth/sso', { body: { email: form.text('email'), returnTo } }))
        }
      >
        <Field label="Work email">
          <Input name="email" type="email" autoComplete="username" required autoFocus />
        </Field>
        <Submit className="w-full">Continue</Submit>
      </Form>
    </SoloPage>
  );
}

export function LinkTab(): ReactNode {
  const link = useApiQuery(['sso link'], () => api.GET('/api/me/sso'));
  return (
    <Section title="Single sign-on" description="Sign in to this account through your company.">
      <Loaded query={link}>
        {({ state }) => (
          <Card>
            {state === 'linked' && <Status tone="ok">Linked</Status>}
            {state === 'unavailable' && <Status tone="neutral">Not set up for your address</Status>}
            {state === 'unlinked' && (
              <Form onSubmit={() => follow(api.POST('/api/me/sso'))}>
                <Status tone="neutral">Not linked yet</Status>
                <Submit>Link my company account</Submit>
              </Form>
            )}
          </Card>
        )}
      </Loaded>
    </Section>
  );
}
