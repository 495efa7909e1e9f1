import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { act } from '../support/pictures.ts';
import type { Site } from '../support/site.ts';
import { pageTest as test } from '../support/web.ts';

const pdfOf = (name: string, padding = 0) =>
  `%PDF-1.4\n% ${name}${' '.repeat(padding)}\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n`;

const PDF = pdfOf('invoice');
const BLOB = `URL.createObjectURL(new Blob([atob('${btoa(PDF)}')], { type: 'application/pdf' }))`;
const DATA = `data:application/pdf;base64,${btoa(PDF)}`;

/** Gives the PDF only to one who has the page's cookie, and counts the requests. */
function serve(site: Site, path = '/invoice.pdf', content = PDF) {
  const requests: unknown[] = [];
  site.route(path, ({ method, headers }, response) => {
    requests.push(method);
    if (!headers.cookie?.includes('user=1')) return response.writeHead(403).end();
    return response.writeHead(200, { 'content-type': 'application/pdf', 'cache-control': 'no-store' }).end(content);
  });
  return requests;
}

const COOKIE = `<script>document.cookie = 'user=1'</script>`;

const WAYS: [name: string, body: string, requests: string[]][] = [
  ['inline', '<a href="/invoice.pdf">Get</a>', ['GET']],
  ['in a new tab', '<a href="/invoice.pdf" target="_blank">Get</a>', ['GET']],
  ['as the answer to a POST', '<form method="post" action="/invoice.pdf"><button>Get</button></form>', ['POST']],
  ['in a frame', '<a href="/invoice.pdf" target="f">Get</a><iframe name="f"></iframe>', ['GET']],
  [
    'from a blob that is revoked',
    `<button onclick="const url = ${BLOB}; open(url); URL.revokeObjectURL(url)">Get</button>`,
    [],
  ],
  ['from a data: link', `<a href="${DATA}">Get</a>`, []],
  ['from a data: URL in a new tab', `<button onclick="window.open('${DATA}')">Get</button>`, []],
];

for (const [name, body, expected] of WAYS)
  test(`download saves a PDF that a click opens ${name}`, async ({ visit, site }) => {
    const requests = serve(site);
    const page = await visit(COOKIE + body.replace(' open(', ' window.open(').replaceAll(/\bURL\./g, 'window.URL.'));
    const { path } = await page.call('web-download', { selector: { text: 'Get' } });
    expect(readFileSync(path, 'utf8')).toBe(PDF);
    expect(requests).toEqual(expected);
  });

test('a tab that shows a PDF says so, and download saves all of it with no further request', async ({
  visit,
  site,
}) => {
  const large = pdfOf('large', 17_000_000);
  const requests = serve(site, '/large.pdf', large);
  const page = await visit(`${COOKIE}<form method="post" action="/large.pdf"><button>Get</button></form>`);
  await page.click({ text: 'Get' });
  expect(JSON.stringify(await page.call('web-observe'))).toContain('This tab shows a PDF');
  const { path, name } = await page.call('web-download');
  expect([name, readFileSync(path, 'utf8') === large, requests]).toEqual(['large.pdf', true, ['POST']]);
});

test('an embedded PDF is saved by its element, and one of several needs that', async ({ visit, site }) => {
  for (const tag of ['iframe', 'embed', 'object']) serve(site, `/${tag}.pdf`, pdfOf(tag));
  const page = await visit(
    `${COOKIE}<iframe src="/iframe.pdf"></iframe><embed src="/embed.pdf" type="application/pdf"><object data="/object.pdf" type="application/pdf"></object>`,
  );
  for (const css of ['iframe', 'embed', 'object'])
    expect(readFileSync((await page.call('web-download', { selector: { css } })).path, 'utf8')).toBe(pdfOf(css));
  expect((await page.attempt('web-download')).message).toContain('embeds 3 PDFs');
  expect((await (await visit('<p>None</p>')).attempt('web-download')).message).toContain('shows no PDF');
});

test('printPdf takes a paper size, and never replaces a file', async ({ visit, shared: { box } }) => {
  const page = await visit('<style>@page { size: 100mm 100mm }</style><h1>Invoice</h1>');
  const sizeOf = async (options: object) => {
    const { path } = await act(page, { action: 'printPdf', ...options });
    const [, width, height] = /MediaBox \[0 0 ([\d.]+) ([\d.]+)/.exec(readFileSync(path, 'latin1')) ?? [];
    return [width, height].map((points) => Math.round(Number(points) / 7.2) / 10);
  };
  expect(await sizeOf({})).toEqual([3.9, 3.9]);
  expect(await sizeOf({ paper: 'A4', landscape: true })).toEqual([11.7, 8.3]);
  const outFile = join(box.home, 'mine.pdf');
  writeFileSync(outFile, 'mine');
  expect(await act(page, { action: 'printPdf', outFile })).toMatchObject({ error: 'output_exists' });
  expect(readFileSync(outFile, 'utf8')).toBe('mine');
});

test("printPdf counts as sent once the page's beforeprint has run", async ({ visit }) => {
  const page = await visit(`<h1>Invoice</h1><script>onbeforeprint = () => alert('Printing')</script>`);
  const printed = await act(page, { action: 'printPdf' });
  expect(printed).toMatchObject({ error: 'dialog_open', dispatched: true, ambiguous: false });
});
