import type { ReactNode } from 'react';
import type { Listing } from '#contracts/catalog';
import { CodeBlock, Notice } from '../../components/index.ts';
import { Needs } from './app-grid.tsx';
import { AppIcon } from './app-icon.tsx';

/** What to know before connecting: where it leads, who vouches for it, and what it sets up. */
export function AboutApp({ listing }: { listing: Listing }): ReactNode {
  const { id, title, host, origin, needs, note, manifest, shelf, source } = listing;
  const shown = manifest && (
    <CodeBlock label={source ? `Manifest, from ${source}` : 'Manifest'}>{manifest}</CodeBlock>
  );
  return (
    <div className="grid grid-cols-1 gap-3">
      <div className="flex items-center gap-3.5 rounded-xl bg-sunken p-3">
        <AppIcon id={id} title={title} className="size-11" />
        <div className="grid min-w-0 gap-0.5">
          <span className="font-medium wrap-anywhere">{host ? `Connects to ${host}` : placeOf(listing)}</span>
          <Needs listing={listing} />
        </div>
      </div>
      {origin === 'directory' && (
        <Notice tone="warn" title="Nobody has reviewed this server.">
          Its name and description are its publisher's own. It receives whatever your bot sends it, and any
          key that you enter.
        </Notice>
      )}
      {needs === 'vendor-approval' && (
        <Notice tone="warn">
          {title} admits only services that it has approved, so it may refuse the sign-in.
        </Notice>
      )}
      {note && <p className="whitespace-pre-line text-muted wrap-anywhere">{note}</p>}
      {shown &&
        (shelf === 'tools' || !host ? (
          shown
        ) : (
          <details>
            <summary className="mb-1.5 w-fit text-[0.8125rem] text-muted">Show the manifest</summary>
            {shown}
          </details>
        ))}
    </div>
  );
}

function placeOf({ type, manifest }: Listing): string {
  if (type === 'mail') return 'Connects to your mail provider';
  return /^command:/m.test(manifest ?? '')
    ? 'Runs in a sandbox of its own'
    : 'Connects to the address that you enter';
}
