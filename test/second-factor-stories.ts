import { describe, expect, test } from 'vitest';
import { createSessionApi, dataOf } from '#api-client';
import { type Person, signUp, tokenIn } from '#test/accounts';
import { addSecondFactor, codeFor } from '#test/authenticator';
import { cliFor } from '#test/cli';
import type { Cluster } from '#test/cluster';

const outcomeOf = (reply: Promise<unknown>) =>
  reply.then(
    () => 'ok',
    (error) => error.code as string,
  );

export function secondFactorStories(getCluster: () => Cluster) {
  const newOwner = () => signUp(getCluster().url, 'owner');
  const signIn = ({ email, password }: Person, code?: string, api = createSessionApi(getCluster().url)) =>
    outcomeOf(api.POST('/api/auth/sign-in', { body: { email, password, code } }));

  async function resetLink({ email }: Person, ...flags: string[]) {
    const cluster = getCluster();
    const env = { ROOST_MASTER_KEY: cluster.env.ROOST_MASTER_KEY! };
    const { url } = await cliFor(cluster).json(['admin', 'reset-link', email, '--local', ...flags], { env });
    return (code?: string) =>
      outcomeOf(
        createSessionApi(cluster.url).POST('/api/auth/reset-password', {
          body: { token: tokenIn(url), password: 'a different password', code },
        }),
      );
  }

  describe('a second factor', () => {
    test('binds only once confirmed, ends other sessions, and is neither stored nor logged', async () => {
      const [cluster, owner] = [getCluster(), await newOwner()];
      const start = (password: string) => owner.api.POST('/api/me/second-factor', { body: { password } });
      expect(await outcomeOf(start('a guess'))).toBe('wrong_password');
      const abandoned = await dataOf(start(owner.password));
      expect(new URL(abandoned.uri).searchParams.get('secret')).toBe(abandoned.secret);
      const elsewhere = createSessionApi(cluster.url);
      expect(await signIn(owner, undefined, elsewhere)).toBe('ok');

      const { secret, recoveryCodes } = await addSecondFactor(owner);
      expect(await outcomeOf(elsewhere.GET('/api/me'))).toBe('unauthenticated');
      expect(await outcomeOf(start(owner.password))).toBe('second_factor_on');
      expect(await signIn(owner, undefined, elsewhere)).toBe('code_needed');
      expect(await outcomeOf(elsewhere.GET('/api/me'))).toBe('unauthenticated');
      expect(await signIn({ ...owner, password: 'a guess' }, codeFor(secret, 1))).toBe('wrong_credentials');
      const kept = (
        JSON.stringify(await cluster.sql('SELECT * FROM second_factors')) + cluster.log()
      ).toUpperCase();
      for (const hidden of [secret, recoveryCodes[0], recoveryCodes[0].replaceAll('-', '')])
        expect(kept).not.toContain(hidden.toUpperCase());
    });

    test('takes each code once, also when requests race, and however it is typed', async () => {
      const owner = await newOwner();
      const { secret, usedCode, recoveryCodes } = await addSecondFactor(owner);
      expect(await signIn(owner, usedCode)).toBe('wrong_code');
      expect(await signIn(owner, codeFor(secret, 10))).toBe('wrong_code');
      for (const code of [
        codeFor(secret, 1).replace(/^.../, ' $& '),
        recoveryCodes[0].toUpperCase().replaceAll('-', ' '),
      ]) {
        const outcomes = await Promise.all([1, 2, 3].map(() => signIn(owner, code)));
        expect(outcomes.sort()).toEqual(['ok', 'wrong_code', 'wrong_code']);
      }
      expect(await dataOf(owner.api.GET('/api/me/second-factor'))).toEqual({
        state: 'on',
        recoveryCodesLeft: 9,
      });
    });

    test('stops guessing for longer each time, but not the owner of a recovery code', async () => {
      const [cluster, owner] = [getCluster(), await newOwner()];
      const { secret, recoveryCodes } = await addSecondFactor(owner);
      const guesses = await Promise.all(Array.from({ length: 7 }, () => signIn(owner, codeFor(secret, 10))));
      expect(guesses.filter((outcome) => outcome === 'too_many_attempts')).toHaveLength(2);
      expect(await signIn(owner, codeFor(secret, 1))).toBe('too_many_attempts');

      await cluster.sql("UPDATE second_factors SET locked_until = 'epoch' WHERE user_id = $1", [owner.id]);
      const before = Date.now();
      expect(await signIn(owner, codeFor(secret, 10))).toBe('wrong_code');
      const [factor] = await cluster.sql('SELECT locked_until FROM second_factors WHERE user_id = $1', [
        owner.id,
      ]);
      expect(factor.locked_until.getTime()).toBeGreaterThanOrEqual(before + 120_000);
      expect(await signIn(owner, recoveryCodes[0])).toBe('ok');
      expect(await signIn(owner, codeFor(secret, 1))).toBe('ok');
    });

    test("outlasts a password reset, unless Roost's own machine signed the link to drop it", async () => {
      const owner = await newOwner();
      const { recoveryCodes } = await addSecondFactor(owner);
      const changed = { ...owner, password: 'a different password' };
      const reset = await resetLink(owner);
      expect([await reset(), await reset('a guess')]).toEqual(['code_needed', 'wrong_code']);
      expect(await signIn(changed)).toBe('wrong_credentials');
      expect(await reset(recoveryCodes[0])).toBe('ok');
      expect(await signIn(changed)).toBe('code_needed');

      expect(await (await resetLink(owner, '--drop-second-factor'))()).toBe('ok');
      expect(await signIn(changed)).toBe('ok');
    });

    test('is set up, asked for, renewed and removed in the CLI', async () => {
      const [cluster, owner] = [getCluster(), await newOwner()];
      const [cli, input] = [cliFor(cluster, owner), owner.password];
      const { secret } = await cli.json(['second-factor', 'setup', '--password-stdin'], { input });
      const { recoveryCodes: old } = await cli.json(['second-factor', 'confirm', codeFor(secret)]);
      const logIn = (...flags: string[]) =>
        cliFor(cluster).run(['login', cluster.url, '--email', owner.email, '--password-stdin', ...flags], {
          input,
        });
      expect(await logIn()).toMatchObject({ code: 1, stderr: expect.stringContaining('--code') });
      expect(await logIn('--code', codeFor(secret, 1))).toMatchObject({ code: 0 });

      const withBoth = (action: string, code: string) =>
        cli.json(['second-factor', action, '--password-stdin', '--code', code], { input });
      const { recoveryCodes } = await withBoth('recovery-codes', old[0]);
      await expect(withBoth('remove', old[1])).rejects.toThrow('That code is wrong');
      await withBoth('remove', recoveryCodes[0]);
      expect(await cli.json(['second-factor', 'show'])).toMatchObject({ state: 'off' });
    });
  });
}
