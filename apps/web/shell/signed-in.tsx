import { Outlet } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Loaded, Logo, SoloPage } from '../components/index.ts';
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
  if (!session.error) {
    return (
      <div
        role="status"
        aria-busy
        aria-label="Loading"
        className="grid h-full animate-appear place-items-center [animation-delay:400ms] [animation-fill-mode:both]"
      >
        <Logo className="size-13 animate-pulse" />
      </div>
    );
  }
  return (
    <SoloPage title="Roost is out of reach">
      <Loaded query={session}>{() => null}</Loaded>
    </SoloPage>
  );
}
