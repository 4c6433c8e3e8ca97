import { decodeBuffer } from 'encoding-sniffer';
import { htmlText, pdfText } from '#apps';
import { invalid, unavailable } from '#errors';
import { describeNetworkError, type Guard, readLimited } from '#net';

export interface Page {
  url: string;
  title: string;
  text: string;
}

const MAX_PAGE_BYTES = 10 * 2 ** 20;
const MAX_TEXT_CHARACTERS = 1_000_000;
const MAX_REDIRECTS = 5;
const FETCH_MS = 20_000;
const HEADERS = {
  'user-agent': 'Mozilla/5.0 (compatible; Roost)',
  accept: 'text/html, application/pdf, */*;q=0.8',
};

/** `permit` sees the address and every redirect, each before anything is sent there. */
export async function readPage(
  guard: Guard,
  address: string,
  permit: (url: URL) => Promise<void>,
): Promise<Page> {
  let url = webAddress(address);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    await permit(url);
    const { status, headers, bytes } = await download(guard, url);
    const location = status >= 300 && status < 400 && headers.get('location');
    if (!location) {
      if (status >= 400)
        throw unavailable(
          'page_refused',
          `${url.host} answered ${status}.`,
          'Try the browser, or another source.',
        );
      return { url: url.href, ...(await convert(bytes, headers.get('content-type') ?? '')) };
    }
    url = webAddress(location, url);
  }
  throw unavailable(
    'too_many_redirects',
    `The page redirected more than ${MAX_REDIRECTS} times.`,
    'Try the browser.',
  );
}

function webAddress(address: string, base?: URL): URL {
  const url = URL.parse(address.trim(), base?.href);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw invalid(
    'invalid_url',
    'That is not a web address.',
    'Write it in full, such as https://example.com/page.',
  );
}

async function download(
  guard: Guard,
  url: URL,
): Promise<{ status: number; headers: Headers; bytes: Buffer }> {
  try {
    const init = { headers: HEADERS, redirect: 'manual', signal: AbortSignal.timeout(FETCH_MS) } as const;
    const { status, headers, body } = await guard.fetch(url, init);
    return { status, headers, bytes: await readLimited(body, MAX_PAGE_BYTES) };
  } catch (error) {
    throw describeNetworkError(error, url);
  }
}

async function convert(bytes: Buffer, contentType: string): Promise<Omit<Page, 'url'>> {
  let title = '';
  let text: string | undefined;
  if (bytes.toString('latin1', 0, 5) === '%PDF-') text = await pdfText(bytes);
  else if (/html|^$/i.test(contentType)) {
    const html = decodeText(bytes, contentType);
    title = /<title[^<>]{0,200}>([^<]{1,300})</i.exec(html)?.[1]?.trim() ?? '';
    text = await htmlText(html);
  } else if (/^text\/|json|xml|javascript|yaml/i.test(contentType)) text = decodeText(bytes, contentType);
  if (!text)
    throw invalid(
      'page_unreadable',
      'The page has no text that can be read.',
      'Use the browser, or download the file.',
    );
  const cut = text.length > MAX_TEXT_CHARACTERS;
  return {
    title,
    text: cut ? `${text.slice(0, MAX_TEXT_CHARACTERS)}\n[The rest of the page is left out.]` : text,
  };
}

/** As a browser does: by the byte order mark, the header, or the page's own declaration. */
function decodeText(bytes: Buffer, contentType: string): string {
  const label = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  return decodeBuffer(bytes, { transportLayerEncodingLabel: label, defaultEncoding: 'utf-8' });
}
