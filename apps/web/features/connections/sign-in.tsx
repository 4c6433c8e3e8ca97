import { LogIn } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { Connection } from '#contracts/connections';
import type { ToolPart } from '#contracts/conversations';
import { Button, Notice } from '../../components/index.ts';
import { useRefresh, WorkspaceLink } from '../../core/index.ts';
import { useConnections } from './queries.ts';
import { useSignIn } from './use-sign-in.tsx';

/** Names where the member is about to sign in. */
function placeOf({ address, name, transport }: Connection): string {
  return (transport !== 'built-in' && URL.parse(address)?.host) || name;
}

export function SignInButton({ connection, quiet }: { connection: Connection; quiet?: boolean }): ReactNode {
  const signIn = useSignIn();
  return (
    <div className="grid justify-items-start gap-2">
      <Button
        variant={quiet ? 'secondary' : 'primary'}
        size="sm"
        icon={LogIn}
        busy={signIn.isStarting}
        onClick={() => signIn.start(() => connection.id)}
      >
        {quiet ? 'Sign in again' : `Sign in to ${placeOf(connection)}`}
      </Button>
      {signIn.feedback}
    </div>
  );
}

/** Under a tool call that stalled. */
export function MendSignIn({ part }: { part: ToolPart }): ReactNode {
  const mine = useConnections({ named: part.connection?.id }, 1);
  const refresh = useRefresh();
  useEffect(() => refresh('connections'), []);
  const connection = mine?.find(({ id }) => id === part.connection?.id);
  if (!mine) return null;
  if (!connection)
    return <Notice tone="warn">Only the owner of {part.connection?.name} can sign in to it again.</Notice>;
  if (connection.status === 'connected')
    return <Notice tone="ok">{connection.name} is signed in. Ask the bot to try again.</Notice>;
  if (canSignIn(connection)) return <SignInButton connection={connection} />;
  return (
    <Button asChild size="sm">
      <WorkspaceLink to={`/connections/${connection.id}`}>Change its credential</WorkspaceLink>
    </Button>
  );
}

export function canSignIn({ auth, transport }: Connection): boolean {
  return auth === 'oauth' || (auth === 'none' && (transport === 'http' || transport === 'sse'));
}
