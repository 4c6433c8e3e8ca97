import {
  CircleCheck,
  CircleHelp,
  Hourglass,
  KeyRound,
  LogIn,
  Plus,
  TriangleAlert,
  Wrench,
  Zap,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { type Listing, REQUIREMENT_WORDS } from '#contracts/catalog';
import type { Connection } from '#contracts/connections';
import { Badge, cn } from '../../components/index.ts';
import { AppIcon } from './app-icon.tsx';

const NEEDS_ICONS = {
  nothing: Zap,
  'sign-in': LogIn,
  key: KeyRound,
  'operator-setup': Wrench,
  'vendor-approval': Hourglass,
  unknown: CircleHelp,
};
const ORIGINS: Partial<Record<Listing['origin'], string>> = {
  operator: 'From the operator',
  workspace: 'From your workspace',
};

export interface GridProps {
  onOpen: (listing: Listing) => void;
  /** The viewer's own, which mark their entries as connected. */
  connections?: Connection[];
}

export function AppGrid({
  listings,
  onOpen,
  connections = [],
}: GridProps & { listings: Listing[] }): ReactNode {
  return (
    <div className="@container">
      <ul className="grid grid-cols-1 gap-3 @lg:grid-cols-2 @4xl:grid-cols-3">
        {listings.map((listing) => (
          <AppCard
            key={listing.id}
            listing={listing}
            onOpen={onOpen}
            accounts={connections.filter(({ catalogEntry }) => catalogEntry === listing.id)}
          />
        ))}
      </ul>
    </div>
  );
}

function AppCard({
  listing,
  onOpen,
  accounts,
}: {
  listing: Listing;
  onOpen: GridProps['onOpen'];
  accounts: Connection[];
}): ReactNode {
  const { id, title, description, origin, host } = listing;
  return (
    <li className="group relative flex gap-3.5 rounded-2xl border bg-surface p-4 shadow-card transition hover:border-line-strong hover:shadow-float">
      <AppIcon id={id} title={title} />
      <div className="flex min-w-0 grow flex-col gap-1">
        <div className="flex items-center gap-2">
          <button
            type="button"
            className="truncate text-left font-semibold outline-none after:absolute after:inset-0 after:rounded-2xl after:outline-accent focus-visible:after:outline-2"
            onClick={() => onOpen(listing)}
          >
            {title}
          </button>
          {origin === 'directory' && <Badge tone="warn">Unreviewed</Badge>}
          <Plus className="ml-auto text-muted group-hover:text-accent" />
        </div>
        {origin === 'directory' && (
          <p className="font-mono text-xs wrap-anywhere">{host ?? 'An address that you complete'}</p>
        )}
        <p className="line-clamp-2 text-[0.8125rem] leading-5 text-muted wrap-anywhere">{description}</p>
        <div className="mt-auto flex flex-wrap items-center gap-x-2 pt-1.5">
          {accounts.length > 0 ? <Accounts accounts={accounts} /> : <Needs listing={listing} />}
          {ORIGINS[origin] && <Badge>{ORIGINS[origin]}</Badge>}
        </div>
      </div>
    </li>
  );
}

const FACT = 'inline-flex items-center gap-1.5 text-xs font-medium [&_svg]:size-3.5';

export function Needs({ listing: { needs, type } }: { listing: Listing }): ReactNode {
  const Icon = NEEDS_ICONS[needs];
  const isHeldUp = needs === 'operator-setup' || needs === 'vendor-approval';
  return (
    <span className={cn(FACT, isHeldUp ? 'text-warn' : 'text-muted')}>
      <Icon />
      {type === 'mail' ? 'Needs an app password' : REQUIREMENT_WORDS[needs]}
    </span>
  );
}

function Accounts({ accounts }: { accounts: Connection[] }): ReactNode {
  const needsOwner = accounts.some(({ status }) => status === 'needs_sign_in' || status === 'failed');
  const working = accounts.filter(({ status }) => status === 'connected').length;
  if (!needsOwner && working === 0) return <span className={cn(FACT, 'text-muted')}>Added</span>;
  return (
    <span className={cn(FACT, needsOwner ? 'text-warn' : 'text-ok')}>
      {needsOwner ? <TriangleAlert /> : <CircleCheck />}
      {needsOwner ? 'Needs you' : working > 1 ? `${working} accounts connected` : 'Connected'}
    </span>
  );
}
