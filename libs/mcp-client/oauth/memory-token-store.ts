import pLimit from 'p-limit';
import type { Grant, TokenStore } from './grant.ts';

/** For a sign-in that is being tried out before anything is saved. */
export function memoryTokenStore(initial?: Grant): TokenStore {
  let grant = initial;
  const oneAtATime = pLimit(1);
  const store: TokenStore = {
    read: async () => grant,
    save: async (next) => void (grant = next),
    withLock: (work) => oneAtATime(() => work(store)),
  };
  return store;
}
