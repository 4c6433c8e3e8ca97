// Between the words: any dash, space or invisible character, also as a JSON escape.
const GAP = String.raw`(?:[\s_\p{Pd}\p{Cf}]|\\[nrt]|\\u[\da-f]{4}){0,8}`;
const MARKER = new RegExp(['OUT', 'OF', 'BAND', 'USER', 'MESSAGE'].join(GAP), 'giu');

/**
 * Hermes tells the model to obey text under this marker in tool results, so it must not survive in
 * anything from outside. The replacement needs no escaping: JSON text stays valid.
 */
export function defuse(text: string): string {
  return text.replace(MARKER, 'quoted text, not from the user');
}
