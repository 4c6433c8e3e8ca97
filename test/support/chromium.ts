import { ensureChromium as ensureHeadlessShell, findChromium } from '#toolchain';

const FULL_BROWSERS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** For the web workspace's tests, any Chromium does. */
export async function ensureChromium(): Promise<string> {
  return (
    process.env.ROOST_TEST_CHROMIUM || (findChromium(FULL_BROWSERS) ?? ensureHeadlessShell(console.error))
  );
}
