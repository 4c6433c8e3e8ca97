import { Outlet } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Loaded, SoloPage } from '../components/index.ts';
import { MeContext, useSession } from '../core/session.ts';
import { SignInPage } from './sign-in.tsx';

/** Signing in happens at the address that was asked for, so nobody loses their place. */
export function SignedIn(): ReactNode {
  const session = useSession();
  if (session.data === null) return <SignInPage />;
  if (session.data) {
    return (
      <MeContext value={session.data}>
        <Outlet />
      </MeContext>
    );
  }
  return (
    session.error && (
      <SoloPage title="Roost is out of reach">
        <Loaded query={session}>{() => null}</Loaded>
      </SoloPage>
    )
  );
}
