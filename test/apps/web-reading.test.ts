import { expect } from 'vitest';
import { type Page, sameTabTest as test, textsOf } from '../support/web.ts';

const listed = ({ summary }: Page) => summary.nodes.map(({ role, text, label }) => `${role} ${text ?? label}`);

test('preserved white space keeps its line breaks and indentation', async ({ visit, site }) => {
  const code = 'if a:\n    b()\n\nc()';
  const page = await visit(`
    <pre id="plain">${code}\n</pre>
    <pre><code><span>if</span> <span>a:</span>\n<span>    </span><span>b()</span>\n\n<span>c()</span></code><button>Copy</button></pre>
    <pre><div>if a:</div><div>    b()</div><div><br></div><div>c()</div></pre>
    <div style="white-space:pre-wrap"><span>if a:\n</span><span>    b()<br><br></span><span>c()</span></div>
    <p><span style="white-space:break-spaces">${code}</span></p>
    <p style="white-space:pre-line">one   two\n   three</p>
    <div style="white-space:pre">    indented</div>
    <p>one\n   line</p>`);
  expect(textsOf(page.summary)).toEqual([
    code,
    code,
    'Copy',
    code,
    code,
    code,
    'one two\nthree',
    '    indented',
    'one line',
  ]);
  for (const text of [code, 'if a: b() c()']) await page.call('web-click', { selector: { text, css: '#plain' } });
  expect(site.reports).toEqual(['plain', 'plain']);
});

test('a number in bold is read with its unit, in every kind of parent', async ({ visit }) => {
  const size = '<b>30</b> KiB';
  const boxes = ['flex', 'inline-flex', 'grid', 'inline-block', 'block'];
  const page = await visit(`
    ${boxes.map((display) => `<div style="display:${display}">${size}</div>`).join('')}
    <table><tr><td>${size}<td><b>30</b> <span>KiB</span></table><ul><li style="display:flex">${size}</ul>
    <div><b style="display:inline-block">30</b> KiB</div><div><b style="float:left">30</b> KiB</div>
    <div style="display:flex">30 <b>KiB</b></div><div>30<span style="margin-left:4px">KiB</span></div>
    <button style="display:flex"><span>30</span><span>KiB</span></button><p>3<b>0</b> Ki<i>B</i></p>`);
  expect(textsOf(page.summary)).toEqual(Array(14).fill('30 KiB'));
});

test('text is listed in reading order', async ({ visit }) => {
  const page = await visit(`
    <div><h2>Title</h2> and what follows</div>
    <div><button>Undo</button> the last step</div>
    <p>Press <button>Save</button> to go on</p>
    <div>Before <div>between</div> after</div>
    <div style="display:flex">opened by <a href="#">Ada</a> <span>today</span></div>`);
  expect(textsOf(page.summary)).toEqual([
    ...['Title', 'and what follows', 'Undo', 'the last step'],
    ...['Press Save to go on', 'Save', 'Before between after', 'opened by Ada today', 'Ada'],
  ]);
});

test('headers have their role, wherever their text is', async ({ visit }) => {
  const page = await visit(`
    <table><tr><td></td><th><div><span>Name</span></div><th><button>Age</button>
    <tr><th><div>Ada</div><td>Lovelace<th scope="row">36</table>
    <div role="columnheader"><div><span style="cursor:pointer">Price</span></div></div>`);
  expect(listed(page)).toEqual([
    ...['columnheader Name', 'columnheader Age', 'button Age'],
    ...['rowheader Ada', 'cell Lovelace', 'rowheader 36', 'columnheader Price'],
  ]);
});
