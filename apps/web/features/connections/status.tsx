import { AppWindow, Globe, Plug, SquareTerminal } from 'lucide-react';
import { lazy, type ReactNode, Suspense } from 'react';
import type { Connection, ConnectionStatus } from '#contracts/connections';
import { IconTile, Status, type Tone } from '../../components/index.ts';
import { useConnections } from './queries.ts';

// The brand marks are large, and every chat loads this file.
const AppIcon = lazy(async () => ({ default: (await import('../apps/app-icon.tsx')).AppIcon }));

const LOOKS: Record<ConnectionStatus, [Tone, string]> = {
  connected: ['ok', 'Connected'],
  connecting: ['info', 'Connecting'],
  needs_sign_in: ['warn', 'Needs you'],
  failed: ['danger', 'Failed'],
  off: ['neutral', 'Off'],
};
const ICONS = { http: Globe, sse: Globe, stdio: SquareTerminal, 'built-in': AppWindow };

export function StatusOf({ status }: { status: ConnectionStatus }): ReactNode {
  const [tone, words] = LOOKS[status];
  return <Status tone={tone}>{words}</Status>;
}

export function ConnectionIcon({
  transport,
  name,
  catalogEntry,
}: Pick<Connection, 'transport' | 'name' | 'catalogEntry'>): ReactNode {
  const plain = <IconTile icon={ICONS[transport]} />;
  if (!catalogEntry) return plain;
  return (
    <Suspense fallback={plain}>
      <AppIcon id={catalogEntry} title={name} className="size-9.5" />
    </Suspense>
  );
}

/** As small as a letter. A colleague's connection, or a removed one, gets a plug. */
export function AppMark({ id }: { id: string }): ReactNode {
  const connection = useConnections({ only: 'from_catalog' })?.find((own) => own.id === id);
  const plain = <Plug className="text-muted" />;
  if (!connection?.catalogEntry) return plain;
  return (
    <Suspense fallback={plain}>
      <AppIcon
        id={connection.catalogEntry}
        title={connection.name}
        className="-ml-1 size-6 rounded-md text-xs"
      />
    </Suspense>
  );
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
