import { CircleCheck, CircleMinus, CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CheckStep, Connection } from '#contracts/connections';
import { cn, List, Loaded, Notice, Spinner } from '../../components/index.ts';
import { isTesting, useConnection, useTools } from './queries.ts';
import { canSignIn, SignInButton } from './sign-in.tsx';
import { counted } from './status.tsx';

const TITLES: Record<CheckStep['name'], string> = {
  configuration: 'Settings',
  reach: 'Reach',
  tls: 'Certificate',
  preflight: 'Endpoint',
  'sign-in': 'Sign-in',
  handshake: 'Handshake',
  tools: 'Tools',
};
const MARKS = {
  ok: [CircleCheck, 'text-ok'],
  warning: [TriangleAlert, 'text-warn'],
  failed: [CircleX, 'text-danger'],
  skipped: [CircleMinus, 'text-muted'],
} as const;
const NAMES_SHOWN = 12;

/** A new connection's first test as it happens, then its tools or what to do next. */
export function ConnectProgress({ connectionId }: { connectionId: string }): ReactNode {
  return (
    <Loaded query={useConnection(connectionId)}>
      {(connection) => (
        <div className="grid grid-cols-1 gap-3">
          <Steps connection={connection} />
          <SignInNeeded connection={connection} />
          {connection.status === 'connected' && <ToolsFound connection={connection} />}
        </div>
      )}
    </Loaded>
  );
}

export function SignInNeeded({ connection }: { connection: Connection }): ReactNode {
  return (
    connection.status === 'needs_sign_in' && canSignIn(connection) && <SignInButton connection={connection} />
  );
}

function ToolsFound({ connection }: { connection: Connection }): ReactNode {
  const names =
    useTools(connection).data?.items.flatMap(({ name, registeredAs }) => (registeredAs ? name : [])) ?? [];
  return (
    <Notice tone="ok" title={`Connected, with ${counted(connection.toolCount, 'tool')}`}>
      {names.slice(0, NAMES_SHOWN).join(', ')}
      {names.length > NAMES_SHOWN && ` and ${names.length - NAMES_SHOWN} more`}
    </Notice>
  );
}

export function Steps({ connection }: { connection: Connection }): ReactNode {
  const { state, steps } = connection.check;
  return (
    <List aria-label="Steps of the test" aria-live="polite">
      {steps.map((step, index) => (
        <Step key={index} step={step} />
      ))}
      {isTesting(connection) && (
        <li className="px-4 py-2.5">
          <Spinner>{state === 'queued' ? 'Waiting for a worker' : 'Testing'}</Spinner>
        </li>
      )}
    </List>
  );
}

function Step({ step }: { step: CheckStep }): ReactNode {
  // A missing sign-in is the next thing to do, not a fault.
  const [Icon, colour] = MARKS[step.code === 'sign_in_required' ? 'warning' : step.status];
  return (
    <li className="flex gap-2.5 px-4 py-2.5">
      <Icon role="img" aria-label={step.status} className={cn('mt-0.5 shrink-0', colour)} />
      <div className="grid min-w-0 grow gap-x-3 wrap-anywhere sm:grid-cols-[5.5rem_1fr]">
        <span className="font-medium">{TITLES[step.name]}</span>
        <div className="grid gap-1">
          <span className={cn(step.status === 'ok' && 'text-muted')}>{step.summary}</span>
          {step.details.map((line, index) => (
            <span key={index} className="text-xs text-muted">
              {line}
            </span>
          ))}
          {step.fix && <span className="font-medium">{step.fix}</span>}
        </div>
      </div>
    </li>
  );
}

/** The steps hold no credential, so neither does this. */
export function reportOf({ name, address, transport, check }: Connection): string {
  const lines = check.steps.flatMap((step) => [
    `[${step.status}] ${step.name}: ${step.summary}`,
    ...[...step.details, ...(step.fix ? [`Fix: ${step.fix}`] : [])].map((line) => `    ${line}`),
  ]);
  return [`${name} (${transport}) ${address}`, `Tested ${check.at}`, ...lines].join('\n');
}
