import { AxeBuilder } from '@axe-core/playwright';
import {
  type BrowserContext,
  type BrowserContextOptions,
  chromium,
  type Locator,
  type Page,
} from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { CLIENT_HEADER } from '#contracts/accounts';
import type { Person } from './accounts.ts';
import { ensureChromium } from './chromium.ts';

export type { Page };

const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 780 };
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

const faultsIn = new WeakMap<BrowserContext, string[]>();

/** The page's errors so far, which then no longer fail the test. */
export function takeFaults(page: Page) {
  return faultsIn.get(page.context())!.splice(0);
}

/** One browser for a test file. Each page is a separate visitor, and closes with the test that opened it. */
export async function startBrowser(baseURL: string) {
  const browser = await chromium.launch({ executablePath: await ensureChromium(), args: QUIET });

  /** The test fails if the page throws, or does something that the content security policy refuses. */
  async function newPage(options?: BrowserContextOptions) {
    const context = await browser.newContext({
      baseURL,
      viewport: DESKTOP,
      reducedMotion: 'reduce',
      timezoneId: 'Europe/Paris',
      ...options,
    });
    context.setDefaultTimeout(30_000);
    const faults: string[] = [];
    faultsIn.set(context, faults);
    context.on('weberror', (fault) => faults.push(fault.error().stack ?? fault.error().message));
    // React logs what its error boundaries catch. A refused request is logged too, but is often what a test wants.
    context.on('console', (message) => {
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        faults.push(message.text());
    });
    await context.addInitScript(
      `addEventListener('securitypolicyviolation', (event) => console.error('Refused by the policy:', event.violatedDirective, event.blockedURI))`,
    );
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') {
        await context
          .pages()[0]
          ?.screenshot({ path: `test-results/failed-${task.name.replaceAll(/\W+/g, '-').slice(0, 80)}.png` });
      }
      await context.close();
      expect(faults, 'errors in the page').toEqual([]);
    });
    return context.newPage();
  }

  /** `path` is inside the person's workspace, such as `/bots/ID`. */
  async function signedIn(person: Person, path = '') {
    const page = await newPage();
    const data = { email: person.email, password: person.password };
    await page.request.post('/api/auth/sign-in', {
      data,
      headers: { [CLIENT_HEADER]: 'test' },
      failOnStatusCode: true,
    });
    await page.goto(`/w/${person.workspaceId}${path}`);
    return page;
  }

  return { newPage, signedIn, close: () => browser.close() };
}

export type TestBrowser = Awaited<ReturnType<typeof startBrowser>>;

export const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true });
export const link = (page: Page, name: string | RegExp) => page.getByRole('link', { name, exact: true });

/** Reaches a control with Tab alone, sees that its focus shows, and presses Enter or types there. */
export async function byKeyboard(control: Locator, text?: string) {
  const { keyboard } = control.page();
  await control.waitFor();
  for (
    let presses = 0;
    !(await control.evaluate((element) => element.matches(':focus-visible')));
    presses++
  ) {
    expect(presses, `Tab never reaches ${control.toString()}`).toBeLessThan(80);
    await keyboard.press('Tab');
  }
  await (text === undefined ? keyboard.press('Enter') : keyboard.insertText(text));
}

export async function expectAccessible(page: Page, within = 'html') {
  const { violations } = await new AxeBuilder({ page })
    .include(within)
    .options({ resultTypes: ['violations'] })
    .setLegacyMode()
    .analyze();
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect
    .soft(
      serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
    )
    .toEqual([]);
}

/**
 * Checks the screen with axe once it has loaded.
 * With ALL_LOOKS=1 it does so in the dark theme and at a phone's width too, and saves each as test-results/NAME*.png.
 */
export async function checkScreen(page: Page, name: string, { within = 'html' } = {}) {
  const check = async (suffix: string) => {
    await expect.poll(() => page.locator('[aria-busy=true]').count()).toBe(0);
    if (process.env.ALL_LOOKS) await page.screenshot({ path: `test-results/${name}${suffix}.png` });
    await expectAccessible(page, within);
  };
  await check('');
  if (!process.env.ALL_LOOKS) return;
  const size = page.viewportSize()!;
  await page.emulateMedia({ colorScheme: 'dark' });
  await check('-dark');
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize(PHONE);
  await check('-phone');
  await page.setViewportSize(size);
}
