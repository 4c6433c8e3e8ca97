import { type ExecutionContext, Injectable } from '@nestjs/common';
import { PassportStrategy } from '@nestjs/passport';
import type { Request, RequestHandler } from 'express';
import passport from 'passport';
import { Strategy as Custom } from 'passport-custom';
import { Strategy as Bearer } from 'passport-http-bearer';
import { Strategy as Local } from 'passport-local';
import { Email } from '#contracts/accounts';
import { RoostError } from '#errors';
import { type Actor, Authenticator } from '#http';
import { CredentialService } from './credential.service.ts';
import { PasswordService, type StoredPassword } from './password.service.ts';
import { SessionService } from './session.service.ts';

interface Identities {
  local: StoredPassword;
  bearer: Actor;
  cookie: Actor;
}

const REFUSALS = {
  local: {
    code: 'wrong_credentials',
    message: 'The email address or the password is wrong.',
    fix: 'Try again, or reset your password.',
  },
  bearer: {
    code: 'unauthenticated',
    message: 'This token is unknown, expired or revoked.',
    fix: 'Run `roost login` again, or make a new token.',
  },
  cookie: {
    code: 'unauthenticated',
    message: 'You are not signed in.',
    fix: 'Sign in, or send an API token.',
  },
};

/** Runs one strategy. Nest's own guard would run before the body is validated, and refuse without a fix. */
export function identify<Name extends keyof Identities>(
  name: Name,
  request: Request,
): Promise<Identities[Name]> {
  return new Promise((resolve, reject) => {
    const authenticate = passport.authenticate(
      name,
      (error: unknown, identity?: Identities[Name] | false) => {
        if (identity) resolve(identity);
        else reject(error ?? new RoostError({ kind: 'unauthenticated', ...REFUSALS[name] }));
      },
    ) as RequestHandler;
    void authenticate(request, request.res as never, reject);
  });
}

/** Only from the header: Passport would also take one from the address, which ends up in logs. */
export function bearerTokenOf(request: Request): string | undefined {
  return /^bearer (.*)$/i.exec(request.get('authorization') ?? '')?.[1];
}

@Injectable()
export class PassportAuthenticator extends Authenticator {
  authenticate(context: ExecutionContext): Promise<Actor> {
    const request = context.switchToHttp().getRequest<Request>();
    return identify(bearerTokenOf(request) === undefined ? 'cookie' : 'bearer', request);
  }
}

@Injectable()
export class LocalStrategy extends PassportStrategy(Local, 'local') {
  constructor(private readonly passwords: PasswordService) {
    super({ usernameField: 'email', passReqToCallback: true });
  }

  validate(request: Request, email: string, password: string): Promise<StoredPassword | undefined> {
    return this.passwords.check({ email: Email.parse(email), password }, request.ip);
  }
}

@Injectable()
export class BearerStrategy extends PassportStrategy(Bearer, 'bearer') {
  constructor(private readonly credentials: CredentialService) {
    super();
  }

  validate(token: string): Promise<Actor | undefined> {
    return this.credentials.actorFor('token', token);
  }
}

@Injectable()
export class CookieStrategy extends PassportStrategy(Custom, 'cookie') {
  constructor(private readonly sessions: SessionService) {
    super();
  }

  validate(request: Request): Promise<Actor | undefined> {
    return this.sessions.actorOf(request);
  }
}
