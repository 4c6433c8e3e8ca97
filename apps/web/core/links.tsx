import { Link, useNavigate, useParams } from '@tanstack/react-router';
import type { ComponentProps, ReactNode } from 'react';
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

/** The value of `$name` in the route's path, or '' where the route has none. */
export function useParam(name: string): string {
  return (useParams({ strict: false }) as Record<string, string | undefined>)[name] ?? '';
}
