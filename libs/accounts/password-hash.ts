import { hash, verify } from '@node-rs/argon2';

// OWASP's minimum for argon2id, which is the library's default algorithm.
const COSTS = { memoryCost: 19_456, timeCost: 2, parallelism: 1 };

/** Normalised, because keyboards differ in how they compose the same accented letter. */
export function hashPassword(password: string): Promise<string> {
  return hash(password.normalize('NFKC'), COSTS);
}

/** With no stored hash it does the same work, so that timing does not tell which accounts exist. */
export async function passwordMatches(stored: string | undefined, password: string): Promise<boolean> {
  if (stored) return verify(stored, password.normalize('NFKC'));
  await hashPassword(password);
  return false;
}
