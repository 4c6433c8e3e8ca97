import type { ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import type { Scope } from '#contracts/scopes';

/** The person behind a request. */
export interface Actor {
  userId: string;
  name: string;
  isOperator: boolean;
  /** How they proved it. Records of decisions name it. */
  credential: { kind: 'session' | 'token'; id: string; label: string };
  scopes: readonly Scope[];
  /** Set if a token is confined to one workspace. */
  onlyWorkspaceId?: string;
}

/** An actor in the workspace that the route names. */
export interface Member extends Actor {
  workspaceId: string;
  role: 'admin' | 'member';
}

export interface RoostRequest extends Request<Record<string, string>> {
  actor?: Actor;
  member?: Member;
  /** Repeats the route's checks. Long-lived responses call it, so that revoked access ends them. */
  authorize?: () => Promise<void>;
  /** Calls the listener when that is worth doing at once. Resolves with the way to stop. */
  onAccessChange?: (listener: () => void) => Promise<() => void>;
}

/** Provided by the accounts library. Throws unless the request carries a live credential. */
export abstract class Authenticator {
  abstract authenticate(context: ExecutionContext): Promise<Actor>;
}

/** Where a request came from, for records. */
export function describeCredential({ credential }: Actor): string {
  return credential.kind === 'session' ? 'the workspace' : `the token "${credential.label}"`;
}
