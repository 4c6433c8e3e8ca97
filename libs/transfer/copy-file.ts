import type { ConfinedFolder } from '#sandbox';

export async function copyFile(
  from: ConfinedFolder,
  source: string,
  to: ConfinedFolder,
  target: string,
): Promise<void> {
  await using file = await from.open(source);
  await to.write(target, file.createReadStream({ autoClose: false }), { mode: (await file.stat()).mode });
}
