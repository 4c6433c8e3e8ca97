import { ensureChromium as findOrInstall } from '#toolchain';

/** The browser that ROOST_TEST_CHROMIUM names, or else the one that bots would use. */
export async function ensureChromium(): Promise<string> {
  return process.env.ROOST_TEST_CHROMIUM || findOrInstall(console.error);
}
