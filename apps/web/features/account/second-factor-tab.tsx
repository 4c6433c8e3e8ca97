import { type ReactNode, useState } from 'react';
import type { BothFactors, SecondFactorStatus } from '#contracts/second-factor';
import {
  Button,
  Card,
  CodeBlock,
  Confirm,
  Dialog,
  type FormValues,
  Loaded,
  Section,
  Status,
} from '../../components/index.ts';
import { api, dataOf, useApiQuery } from '../../core/index.ts';
import { CodeField } from '../../shell/code-form.tsx';
import { PasswordField, SecondFactorSetup } from './second-factor-setup.tsx';

type ShowCodes = (codes: string[]) => void;

export function SecondFactorTab(): ReactNode {
  const status = useApiQuery(['second factor'], () => api.GET('/api/me/second-factor'));
  const [codes, setCodes] = useState<string[]>();
  return (
    <Section
      title="Second factor"
      description="Signing in with your password, or resetting it, also takes a code from an authenticator app."
    >
      <Loaded query={status}>
        {(loaded) => (
          <Card className="flex flex-wrap items-center justify-between gap-3">
            <Standing {...loaded} showCodes={setCodes} />
          </Card>
        )}
      </Loaded>
      {codes && (
        <Dialog
          title="Keep your recovery codes"
          description="Each stands in for the app once. They are not shown again, so store them away from your phone."
          onClose={() => setCodes(undefined)}
        >
          {(close) => (
            <>
              <CodeBlock label="Recovery codes">{codes.join('\n')}</CodeBlock>
              <Button variant="primary" className="justify-self-end" onClick={close}>
                I have stored them
              </Button>
            </>
          )}
        </Dialog>
      )}
    </Section>
  );
}

function Standing({
  state,
  recoveryCodesLeft,
  showCodes,
}: SecondFactorStatus & { showCodes: ShowCodes }): ReactNode {
  if (state === 'no_password')
    return (
      <p className="text-muted">You sign in through your company, so your company's sign-in asks for it.</p>
    );
  if (state === 'off') {
    return (
      <>
        <Status tone="neutral">Off</Status>
        <Dialog title="Set up a second factor" trigger={<Button variant="primary">Set up</Button>}>
          <SecondFactorSetup onDone={showCodes} />
        </Dialog>
      </>
    );
  }
  async function renew(body: BothFactors): Promise<void> {
    showCodes((await dataOf(api.POST('/api/me/second-factor/recovery-codes', { body }))).recoveryCodes);
  }
  return (
    <>
      <Status tone={recoveryCodesLeft > 2 ? 'ok' : 'warn'}>
        On, with {recoveryCodesLeft} recovery {recoveryCodesLeft === 1 ? 'code' : 'codes'} left
      </Status>
      <div className="flex flex-wrap gap-2">
        <WithBothFactors
          action="New recovery codes"
          description="The ones that you have stop working."
          variant="primary"
          send={renew}
        />
        <WithBothFactors
          action="Switch off"
          description="Your password alone will be enough to sign in."
          variant="danger"
          send={(body) => api.POST('/api/me/second-factor/remove', { body })}
        />
      </div>
    </>
  );
}

function WithBothFactors({
  send,
  ...words
}: {
  action: string;
  description: string;
  variant: 'primary' | 'danger';
  send: (proof: BothFactors) => Promise<unknown>;
}): ReactNode {
  return (
    <Confirm
      {...words}
      title={words.action}
      onConfirm={(form: FormValues) => send({ password: form.text('password'), code: form.text('code') })}
      trigger={<Button>{words.action}</Button>}
    >
      <PasswordField />
      <CodeField hint="From your authenticator app, or a recovery code." />
    </Confirm>
  );
}
