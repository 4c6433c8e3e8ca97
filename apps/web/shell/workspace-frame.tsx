import { Link, Outlet, useLocation } from '@tanstack/react-router';
import { Menu, X } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { type ReactNode, useEffect, useState, useSyncExternalStore } from 'react';
import { Button, IconButton, Logo, Notice, SoloPage } from '../components/index.ts';
import { Redirect, useAction, useMe, useParam, useWorkspace } from '../core/index.ts';
import { signOut, WorkspaceContext } from '../core/session.ts';
import { recall, remember } from '../core/storage.ts';
import { NotFound } from './not-found.tsx';
import { Sidebar } from './sidebar.tsx';
import { NewWorkspaceForm } from './workspace-menu.tsx';

const wideScreen = matchMedia('(min-width: 48rem)');

function onResize(notify: () => void): () => void {
  wideScreen.addEventListener('change', notify);
  return () => wideScreen.removeEventListener('change', notify);
}

export function WorkspaceFrame(): ReactNode {
  const workspaceId = useParam('workspaceId');
  const workspace = useMe().workspaces.find(({ id }) => id === workspaceId);
  const wide = useSyncExternalStore(onResize, () => wideScreen.matches);
  useEffect(() => workspace && remember('workspace', workspace.id), [workspace]);
  if (!workspace) {
    return (
      <main>
        <NotFound />
      </main>
    );
  }
  return (
    <WorkspaceContext value={workspace}>
      <div className="flex h-full max-md:flex-col">
        <button
          className="fixed top-2 left-2 z-50 rounded-lg bg-surface px-3 py-2 not-focus:-translate-y-20"
          onClick={() => document.querySelector('main')?.focus()}
        >
          Skip to the content
        </button>
        {wide ? <Sidebar /> : <PhoneBar />}
        <main tabIndex={-1} className="flex min-h-0 min-w-0 grow flex-col outline-none">
          {workspace.suspended && (
            <Notice tone="warn" title="This workspace is suspended." className="rounded-none">
              Ask the operator of this installation to restore it.
            </Notice>
          )}
          <Outlet />
        </main>
      </div>
    </WorkspaceContext>
  );
}

function PhoneBar(): ReactNode {
  const { pathname } = useLocation();
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [pathname]);
  return (
    <header className="flex h-12 shrink-0 items-center gap-2 border-b bg-sunken px-2">
      <Dialog.Root open={open} onOpenChange={setOpen}>
        <Dialog.Trigger asChild>
          <IconButton label="Open the menu" icon={Menu} className="size-10" />
        </Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Overlay className="fixed inset-0 z-30 animate-appear bg-scrim" />
          <Dialog.Content
            aria-describedby={undefined}
            className="fixed inset-y-0 left-0 z-30 flex animate-appear outline-none"
            onClick={({ target }) => (target as Element).closest('a') && setOpen(false)}
          >
            <Dialog.Title className="sr-only">Menu</Dialog.Title>
            <Sidebar />
            <Dialog.Close asChild>
              <IconButton label="Close the menu" icon={X} variant="secondary" className="m-2 size-10" />
            </Dialog.Close>
          </Dialog.Content>
        </Dialog.Portal>
      </Dialog.Root>
      <Logo className="size-6" />
      <span className="truncate font-medium">{useWorkspace().name}</span>
    </header>
  );
}

/** An address without `/w/ID` opens in the workspace that was used last. */
export function ToLastWorkspace(): ReactNode {
  const { workspaces } = useMe();
  const [path] = useState(location.pathname);
  const leave = useAction(signOut);
  const workspace = workspaces.find(({ id }) => id === recall('workspace')) ?? workspaces[0];
  if (workspace) return <Redirect to={`/w/${workspace.id}${path}`} />;
  const footer = (
    <Button asChild variant="ghost" className="justify-self-center" onClick={() => leave.mutate()}>
      <Link to="/">Sign out</Link>
    </Button>
  );
  return (
    <SoloPage
      title="You are in no workspace"
      description="Make one, or open an invitation's link."
      footer={footer}
    >
      <NewWorkspaceForm />
    </SoloPage>
  );
}
