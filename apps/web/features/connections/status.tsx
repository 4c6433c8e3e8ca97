import { AppWindow, Globe, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Connection, ConnectionStatus } from '#contracts/connections';
import { IconTile, Status, type Tone } from '../../components/index.ts';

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

export function ConnectionIcon({ transport }: Pick<Connection, 'transport'>): ReactNode {
  return <IconTile icon={ICONS[transport]} />;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
