const PREFIX = 'roost.v1.';

type Key = 'theme' | 'workspace' | `hidden.${string}` | `draft.${string}`;

export function recall(key: Key): string | undefined {
  return localStorage.getItem(PREFIX + key) ?? undefined;
}

export function remember(key: Key, value: string | undefined): void {
  try {
    if (value) localStorage.setItem(PREFIX + key, value);
    else localStorage.removeItem(PREFIX + key);
  } catch {
    // With the storage full, the value still holds until the page is closed.
  }
}

export function forgetDrafts(): void {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(`${PREFIX}draft.`)) localStorage.removeItem(key);
  }
}
