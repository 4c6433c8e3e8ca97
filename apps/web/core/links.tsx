import { Link, useNavigate, useParams } from '@tanstack/react-router';
import { type ComponentProps, type ReactNode, useEffect } from 'react';
import { useWorkspace } from './session.ts';

/** A link inside the current workspace, such as `/bots/ID/settings`. */
export function WorkspaceLink({
  to,
  exact,
  ...props
}: Omit<ComponentProps<'a'>, 'href'> & {
  to: string;
  search?: Record<string, string>;
  exact?: boolean;
}): ReactNode {
  const address: string = `/w/${useWorkspace().id}${to}`;
  return <Link to={address} activeOptions={{ exact }} {...props} />;
}

/** Goes to a place in the current workspace. */
export function useGo(): (
  to: string,
  options?: { replace?: boolean; search?: Record<string, string> },
) => Promise<void> {
  const navigate = useNavigate();
  const { id } = useWorkspace();
  return (to, options) => navigate({ to: `/w/${id}${to}` as string, ...options });
}

/** Replaces the path, once. The router's own `Navigate` does so on every render, which can loop. */
export function Redirect({ to }: { to: string }): ReactNode {
  const navigate = useNavigate();
  useEffect(() => void navigate({ to, search: true, hash: true, replace: true }), [navigate, to]);
  return null;
}

/** The value of `$name` in the route's path, or '' where the route has none. */
export function useParam(name: string): string {
  return (useParams({ strict: false }) as Record<string, string | undefined>)[name] ?? '';
}
