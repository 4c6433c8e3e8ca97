// What runs in the page is text, because this program is compiled without the browser's types.
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { ensureChromium } from '#test/chromium';

const PATIENCE_MS = 120_000;
const FRAME = 'await new Promise(requestAnimationFrame)';
const PANE = `document.querySelector('[aria-label=Messages]')`;

export async function startBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: await ensureChromium(), args: ['--disable-gpu'] });
}

/** A visitor with an empty cache. */
export async function visit(browser: Browser, options: BrowserContextOptions): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  return page;
}

/** Milliseconds from the start of the navigation, or from `since`, to the frame after the one that shows the text. */
export function shown(page: Page, text: string, { since = '0', eachFrame = '' } = {}): Promise<number> {
  return page.evaluate(`(async () => {
    const started = performance.now();
    const text = ${JSON.stringify(text)};
    while (!document.querySelector('main')?.textContent.includes(text) || document.querySelector('[aria-busy=true]')) {
      if (performance.now() - started > ${PATIENCE_MS}) throw new Error('The page never showed ' + text);
      ${eachFrame};
      ${FRAME};
    }
    ${FRAME};
    return performance.now() - ${since};
  })()`);
}

export async function open(page: Page, path: string, text: string): Promise<number> {
  await page.goto(path, { waitUntil: 'commit' });
  return shown(page, text);
}

/** From the key or the click that `act` makes. */
export async function reaction(page: Page, act: () => Promise<void>, text: string): Promise<number> {
  await page.evaluate(`for (const type of ['keydown', 'click'])
    addEventListener(type, (event) => (window.actedAt = event.timeStamp), { once: true, capture: true })`);
  await act();
  return shown(page, text, { since: 'window.actedAt' });
}

/** As it travelled, so compressed. */
export function scriptBytes(page: Page): Promise<number> {
  return page.evaluate(`performance.getEntriesByType('resource')
    .filter(({ name }) => name.endsWith('.js')).reduce((sum, file) => sum + file.encodedBodySize, 0)`);
}

/** The time of each frame, in order, while the messages scroll up. */
export function scrollUp(page: Page, frames: number, pixelsPerFrame: number): Promise<number[]> {
  return page.evaluate(`(async () => {
    const times = [];
    for (let last = ${FRAME}; times.length < ${frames}; ) {
      ${PANE}.scrollTop -= ${pixelsPerFrame};
      const now = ${FRAME};
      times.push(now - last);
      last = now;
    }
    return times;
  })()`);
}

/** As if the Home key were held down. */
export function scrollBackTo(page: Page, text: string): Promise<number> {
  return shown(page, text, { since: 'started', eachFrame: `${PANE}.scrollTop = 0` });
}
