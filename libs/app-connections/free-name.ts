import { aliasOf } from '#connections';

/** A bot's tools are named after the connection, so a further account on one app needs a name of its own. */
export function freeName(base: string, separator: string, present: string[]): string {
  const taken = new Set(present.map((name) => aliasOf(name).toLowerCase()));
  let name = base;
  for (let number = 2; taken.has(aliasOf(name).toLowerCase()); number++)
    name = `${base}${separator}${number}`;
  return name;
}
