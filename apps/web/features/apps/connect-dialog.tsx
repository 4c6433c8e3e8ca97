import { type ReactNode, useState } from 'react';
import type { Installation, Listing } from '#contracts/catalog';
import type { Connection } from '#contracts/connections';
import { messageOf } from '#errors';
import {
  Button,
  Dialog,
  Field,
  Form,
  type FormValues,
  Input,
  List,
  ListRow,
  Loaded,
  Notice,
  Submit,
} from '../../components/index.ts';
import { toast, useBots, useMe, WorkspaceLink } from '../../core/index.ts';
import { SignInNeeded } from '../connections/progress.tsx';
import { useConnections } from '../connections/queries.ts';
import { TrustField } from '../connections/server-fields.tsx';
import { StatusOf } from '../connections/status.tsx';
import { useSignIn } from '../connections/use-sign-in.tsx';
import { AboutApp } from './about-app.tsx';
import { answersIn, BotChoices, MailFields, mailIn, Questions } from './connect-fields.tsx';
import { Outcome } from './outcome.tsx';
import { type Attempt, useAttempt } from './use-attempt.ts';

interface ConnectProps {
  listing: Listing;
  /** The bot that gets it, unless the member chooses others. */
  botId?: string;
}

export function ConnectDialog({
  listing,
  botId,
  onClose,
}: ConnectProps & { onClose: () => void }): ReactNode {
  const attempt = useAttempt(listing);
  const [isSent, setIsSent] = useState(false);
  const accounts =
    useConnections({ only: 'from_catalog' })?.filter(
      ({ id, catalogEntry }) => catalogEntry === listing.id && id !== attempt.connectionId,
    ) ?? [];
  const [earlier] = useState(accounts.map(({ id }) => id));
  const showsOutcome = isSent && attempt.connectionId !== undefined;
  function close(): void {
    attempt.leave().catch((error: unknown) => toast.error(messageOf(error)));
    onClose();
  }
  return (
    <Dialog
      title={listing.title}
      description={!showsOutcome && listing.description}
      wide={listing.shelf === 'tools'}
      onClose={close}
    >
      {showsOutcome && (
        <Outcome
          listing={listing}
          connectionId={attempt.connectionId!}
          onBack={() => setIsSent(false)}
          onClose={close}
        />
      )}
      {/* Hidden rather than removed, so that a wrong key costs only that field. */}
      <div hidden={showsOutcome} className="grid grid-cols-1 gap-5">
        <AboutApp listing={listing} />
        <Accounts accounts={accounts.filter(({ id }) => earlier.includes(id))} />
        {listing.needs === 'operator-setup' ? (
          <SetUpNeeded listing={listing} />
        ) : (
          <ConnectForm
            listing={listing}
            botId={botId}
            attempt={attempt}
            isFurther={earlier.length > 0}
            onSent={() => setIsSent(true)}
          />
        )}
      </div>
    </Dialog>
  );
}

function ConnectForm({
  listing,
  botId,
  attempt,
  isFurther,
  onSent,
}: ConnectProps & { attempt: Attempt; isFurther: boolean; onSent: () => void }): ReactNode {
  const { title, needs, type, keyQuestions } = listing;
  const signIn = useSignIn(onSent);
  const onlyKey = needs === 'key' && listing.questions.length === 0;
  const [useKey, setUseKey] = useState(onlyKey && keyQuestions !== null);
  const questions = (useKey && keyQuestions) || listing.questions;
  const signsIn = !useKey && (needs === 'sign-in' || needs === 'vendor-approval');

  async function connect(form: FormValues): Promise<void> {
    const details: Omit<Installation, 'entryId'> = {
      useKey,
      name: form.text('name').trim() || undefined,
      values: answersIn(form, questions),
      mail: type === 'mail' ? mailIn(form) : undefined,
      trusted: Boolean(form.text('trusted')),
      botIds: form.all('botIds'),
    };
    if (signsIn) return signIn.start(() => attempt.install(details));
    await attempt.install(details);
    onSent();
  }
  const otherWay = keyQuestions && !onlyKey && (
    <Button variant="ghost" onClick={() => setUseKey(!useKey)}>
      {useKey ? 'Go without a key' : 'Use a key instead'}
    </Button>
  );
  const action = signsIn
    ? type === 'google'
      ? 'Sign in with Google'
      : 'Sign in'
    : listing.shelf === 'tools'
      ? 'Install'
      : 'Connect';
  return (
    <Form onSubmit={connect}>
      {(isFurther || listing.id === 'web-api') && (
        <Field label={isFurther ? 'Name for another account' : 'Name'} hint="Your bots know it by this name.">
          <Input
            name="name"
            maxLength={40}
            autoComplete="off"
            placeholder={isFurther ? `${title} work` : undefined}
          />
        </Field>
      )}
      {type === 'mail' ? <MailFields /> : <Questions questions={questions} />}
      <Loaded query={useBots()} skeleton={null}>
        {(bots) => <BotChoices bots={bots} botId={botId} />}
      </Loaded>
      {type === 'mcp' && <TrustField />}
      {signIn.feedback}
      <Submit beside={otherWay} {...(signIn.isStarting && { busy: true })}>
        {action}
      </Submit>
    </Form>
  );
}

function Accounts({ accounts }: { accounts: Connection[] }): ReactNode {
  if (accounts.length === 0) return null;
  return (
    <List aria-label="Your accounts">
      {accounts.map((connection) => (
        <ListRow key={connection.id} title={connection.name} description={connection.account}>
          <StatusOf status={connection.status} />
          <SignInNeeded connection={connection} />
          <Button asChild size="sm">
            <WorkspaceLink to={`/connections/${connection.id}`} aria-label={`Manage ${connection.name}`}>
              Manage
            </WorkspaceLink>
          </Button>
        </ListRow>
      ))}
    </List>
  );
}

function SetUpNeeded({ listing }: { listing: Listing }): ReactNode {
  const { isOperator } = useMe().user;
  const vendor = listing.type === 'google' ? 'Google' : listing.title;
  return (
    <>
      <Notice tone="warn" title={`${vendor} has to know this installation first.`}>
        {isOperator
          ? 'Create an OAuth client there, and enter it once for everyone.'
          : 'Ask the operator to add an OAuth client for it.'}
        {listing.id === 'gmail' && ' Until then, the Mail app reaches Gmail with an app password.'}
      </Notice>
      <div className="flex flex-wrap justify-end gap-2 empty:hidden">
        {listing.id === 'gmail' && (
          <Button asChild>
            <WorkspaceLink to="/apps" search={{ app: 'mail' }}>
              Use an app password
            </WorkspaceLink>
          </Button>
        )}
        {isOperator && (
          <Button asChild variant="primary">
            <WorkspaceLink to="/admin/apps">Set it up</WorkspaceLink>
          </Button>
        )}
      </div>
    </>
  );
}
