import { hostname } from 'node:os';
import { createInterface, type Interface } from 'node:readline';
import { invalid } from '#errors';
import {
  type BrowserPrompt,
  DEFAULTS,
  type Grant,
  type Network,
  type RemoteEntry,
  signInOnDevice,
  signInWithBrowser,
} from '#mcp-client';
import { openBrowser } from '../open-browser.ts';
import type { SignInChoices } from '../target.ts';
import type { Terminal } from '../terminal.ts';

interface SignInContext extends SignInChoices {
  network: Network;
  previous: Grant | undefined;
  terminal: Terminal;
}

function awaitBrowser(
  name: string,
  { authorizationUrl, port, paste }: BrowserPrompt,
  { terminal, browser }: SignInContext,
): Interface {
  terminal.say(`Open this link to sign in to ${name}:\n\n${authorizationUrl}\n`);
  terminal.say(
    'If your browser is on another machine, paste here the address that it ends on, even if that page does not load.\n' +
      `Or forward the port from there first: ssh -N -L ${port}:127.0.0.1:${port} ${hostname()}`,
    'dim',
  );
  if (browser) openBrowser(authorizationUrl);
  return createInterface({ input: process.stdin, terminal: false }).on('line', (line) => {
    if (line.trim() && !paste(line))
      terminal.say(
        'That is not the answer to this sign-in. Paste the whole address, with its code and state.',
        'yellow',
      );
  });
}

export async function signInHere(name: string, entry: RemoteEntry, context: SignInContext): Promise<Grant> {
  const { network, previous, terminal } = context;
  const unset = entry.unsetVariables?.find((variable) =>
    JSON.stringify([entry.url, entry.oauth]).includes(`${variable}}`),
  );
  if (unset)
    throw invalid(
      'variable_required',
      `Signing in to ${name} needs the variable ${unset}.`,
      'Give it a value in .env.',
    );

  const seconds = Math.max(
    entry.connectTimeoutSeconds ?? DEFAULTS.connectTimeoutSeconds,
    (entry.oauth?.timeoutSeconds ?? DEFAULTS.oauthTimeoutSeconds) + 15,
  );
  const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
  let lines: Interface | undefined;
  try {
    if ((context.flow ?? entry.oauth?.flow) !== 'device') {
      return await signInWithBrowser(entry, {
        network,
        previous,
        signal,
        show: (prompt) => (lines = awaitBrowser(name, prompt, context)),
      });
    }
    return await signInOnDevice(entry, {
      network,
      previous,
      signal,
      show: ({ verificationUrl, userCode }) =>
        terminal.say(
          `To sign in to ${name}, open this link on any device:\n\n${verificationUrl}\n\nThe code is ${userCode}`,
        ),
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    throw invalid(
      'sign_in_timeout',
      `Signing in timed out after ${seconds} s.`,
      'Try again, or raise oauth.timeout.',
    );
  } finally {
    lines?.close();
  }
}
