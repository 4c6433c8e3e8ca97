import { type ReactNode, useEffect } from 'react';
import { Notice, SoloPage } from '../../components/index.ts';
import { useParam } from '../../core/index.ts';

const FAILURES = new Map([
  ['sign_in_denied', 'Access was not granted.'],
  ['sign_in_used', 'This sign-in was already used, or a newer one replaced it.'],
  ['sign_in_other_browser', 'This sign-in was begun in another browser, or at another address of Roost.'],
  ['sign_in_timeout', 'The sign-in took too long.'],
  ['connection_changed', 'The connection was changed during the sign-in.'],
]);

/** Where a vendor's sign-in ends, usually in a pop-up. */
export function SignedInPage(): ReactNode {
  const outcome = useParam('outcome');
  const isDone = outcome === 'done';
  useEffect(() => {
    if (isDone) window.close();
  }, [isDone]);
  return (
    <SoloPage title={isDone ? 'Signed in' : 'Not signed in'}>
      {isDone ? (
        <Notice tone="ok">You can close this window.</Notice>
      ) : (
        <Notice tone="danger" title={FAILURES.get(outcome) ?? 'The vendor did not complete the sign-in.'}>
          Nothing was saved. Close this window, and start again from the connection’s page.
        </Notice>
      )}
    </SoloPage>
  );
}
