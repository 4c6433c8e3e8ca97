import { invalid } from '#errors';
import { askSecret, readStandardInput } from './input.ts';

export interface PasswordOption {
  passwordStdin?: boolean;
}

export async function readPassword(options: PasswordOption, label = 'Password'): Promise<string> {
  const password = await (options.passwordStdin ? readStandardInput() : askSecret(label));
  if (password !== undefined) return password;
  throw invalid(
    'password_needed',
    'There is no terminal to ask for the password.',
    'Pipe it in, with --password-stdin.',
  );
}
