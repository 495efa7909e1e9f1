import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { locateBrowser } from '../../src/browser/locate.ts';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { attachToWindow, Person } from '../support/mouse.ts';
import { RELEASE } from '../support/release.ts';
import { Site } from '../support/site.ts';
import { Bridge, Page, TODOMVC } from '../support/web.ts';
import { sharedTest } from '../support/window.ts';

const test = sharedTest.extend<{ site: Site }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
  site: async ({}, use) => {
    const site = await Site.start(TODOMVC);
    await use(site);
    await site.close();
  },
});

/** Puts each control in a band of its own, 50 pixels high, so that a test knows where to click. */
const BANDS =
  '<style>body{margin:0} input,button,select,a{display:block;box-sizing:border-box;width:300px;height:50px}</style>';

/** A site that no frame may show, and that knows its user only by a strict cookie. */
function withLogin(site: Site): string {
  // A cookie holds for every port of its host.
  const cookie = `user${new URL(site.origin).port}`;
  const headers = { 'content-type': 'text/html; charset=utf-8', 'x-frame-options': 'DENY' };
  site.route('/login', (request, response) => {
    const name = encodeURIComponent(new URL(request.url ?? '', site.origin).searchParams.get('name') ?? '');
    response
      .writeHead(302, {
        'set-cookie': `${cookie}=${name}; HttpOnly; SameSite=Strict; Max-Age=3600`,
        location: '/account',
      })
      .end();
  });
  return site.route('/account', (request, response) => {
    const user = new RegExp(`${cookie}=([^;]+)`).exec(request.headers.cookie ?? '')?.[1];
    const form = '<form action="/login"><input name="name" aria-label="Name"><button>Sign in</button></form>';
    response
      .writeHead(200, headers)
      .end(
        `${BANDS}<title>${user ? 'Account' : 'Login'}</title>${user ? `<p>Hello, ${decodeURIComponent(user)}` : form}`,
      );
  });
}

test('a cookie login behind X-Frame-Options works by hand, and lasts for its project alone', async ({
  win,
  site,
  box,
}) => {
  const url = withLogin(site);
  await win.do(`page.open:${url}`);
  await win.run('click', 'page.screen', '20,20');
  await win.run('type', 'page.screen', 'Zoë 山田x');
  await win.run('key', 'page.screen', 'Backspace');
  await win.run('click', 'page.screen', '20,70');
  await win.run('wait', 'tabs.0.blocks.1.title', 'Account');
  expect(await win.run('read')).toBe('Hello, Zoë 山田\n');
  expect(await win.control('page.address')).toMatchObject({ value: url });

  await win.run('quit');
  await win.open();
  await win.run('wait', 'tabs.0.blocks.1.title', 'Account');
  box.write('other/.git/HEAD', '');
  await win.do('tab.new:other');
  await win.do(`page.open:${url}`);
  await win.run('wait', 'tabs.1.blocks.1.title', 'Login');
});

test(
  'the same login works by Intent, on the target that state gives, also in a window of its own',
  RELEASE,
  async ({ win, site, agent }) => {
    const { block } = await win.do(`page.open:${withLogin(site)}`);
    const { target } = await win.block(block);
    const intent = await new Page(new Bridge(agent), Object(target), Object({})).intent();
    await intent.act({ action: 'inputText', selector: { label: 'Name' }, value: 'Agent' });
    await win.do('page.pop-out');
    expect(await win.state()).toMatchObject({ window: `page ${block}`, tabs: [{ blocks: [{ id: block, target }] }] });
    expect(await win.events(/block\.close/)).toMatchObject([{ window: 'main', block, by: 'moved' }]);
    const { summary } = await intent.act({ action: 'tap', selector: { text: 'Sign in' } });
    expect(JSON.stringify(summary)).toContain('Hello, Agent');
    await win.run('wait', 'tabs.0.blocks.0.title', 'Account');
    await win.do('tab.new');
    await win.run('send', 'sleep 300\\n');
    process.kill(await win.browserPid(), 'SIGKILL');
    await expect
      .poll(() => win.blocks())
      .toMatchObject([{ id: win.id(1) }, { id: block, target }, { running: 'sleep' }]);
    await win.do(`block.close:${block}`);
    expect(await new Bridge(agent).call('web-sessions')).toMatchObject({ sessions: [] });
  },
);

test("a page has its block's size, and its history, dialogs, lists and pop-ups can be used", async ({ win, site }) => {
  const second = site.page(`${BANDS}<button onclick="window.close()">Done</button>`);
  const first = site.page(`${BANDS}<button onclick="report('name ' + prompt('Who?'))">Ask</button>
    <select onchange="report('size ' + value)"><option>S<option>M</select><a href="${second}">On</a>
    <button onclick="window.open('${second}')">Pop</button><script>onresize = () => report('width ' + innerWidth)</script>`);
  await win.do(`page.open:${first}`);
  await win.do('block.zoom');
  await expect.poll(() => site.reports).toContainEqual(expect.stringMatching(/^width 12[0-3]\d/));
  await win.run('click', 'page.screen', '20,20');
  await win.run('wait', '--control', 'page.answer');
  expect(await win.control('page.answer')).toMatchObject({ focused: true });
  await win.run('type', 'page.answer', 'me\n');
  await win.run('click', 'page.screen', '20,70');
  await win.run('press', 'M');
  await expect.poll(() => site.reports).toEqual(expect.arrayContaining(['name me', 'size M']));
  await win.run('click', 'page.screen', '20,120');
  await win.run('wait', 'tabs.0.blocks.1.url', second);
  await expect.poll(() => win.control('page.back')).toMatchObject({ state: 'ready' });
  await win.run('press', 'Back');
  expect(await win.block(win.id(2))).toMatchObject({ url: first });
  await win.run('click', 'page.screen', '20,170');
  await win.run('wait', 'tabs.0.blocks.2.url', second);
  await expect.poll(() => win.run('read')).toBe('Done\n');
  await win.run('click', 'page.screen', '20,20');
  await win.run('wait', 'tabs.0.blocks.length', '2');
});

test('a page can be given a file, and searched', async ({ win, site, box }) => {
  box.write('photo.txt', 'chosen');
  await win.do(
    `page.open:${site.page(`${BANDS}<input type="file" onchange="files[0].text().then(report)"><p>Some needle
    <script>document.onselectionchange = () => report('selected ' + getSelection())</script>`)}`,
  );
  await win.run('click', 'page.screen', '20,10');
  await win.run('wait', 'panel', 'prompt');
  await win.run('press', 'photo.txt');
  await win.do('find.open:NEEDLE');
  await expect.poll(() => site.reports).toEqual(expect.arrayContaining(['chosen', 'selected needle']));
});

test('a page finds no way to the runtime, and its title stays text', async ({ win, site, box }) => {
  const title = '<button>Pressed</button>';
  const url = site.page(`<script>
    document.title = ${JSON.stringify(title)};
    report('globals ' + Object.getOwnPropertyNames(window).filter((name) => /tiller/i.test(name)));
    report('alone ' + (top === window && opener === null));
    fetch(${JSON.stringify(`file://${box.config}/tiller.log`)}).then(() => report('read'), () => report('no file'));
  </script>`);
  await win.do(`page.open:${url}`);
  await expect.poll(() => site.reports).toEqual(['globals ', 'alone true', 'no file']);
  await win.run('wait', 'tabs.0.blocks.1.title', title);
  expect((await win.ui()).filter(({ id }) => !id)).toEqual([]);
});

test('a page whose browser ends says so, and Reload brings it back', async ({ win, site, agent, box }) => {
  // A browser closes its tabs before it exits. This one takes so long over it that the block must see both.
  const chromium = shellQuote(locateBrowser(undefined, box.env));
  box.settings({ browser: { path: box.write('slow-browser', `#!/bin/sh\n${chromium} "$@"\nsleep 1\n`, 0o755) } });
  const { block } = await win.do(`page.open:${site.page('<p>Still here')}`);
  const { platform: _, targetId: __, ...ids } = Object((await win.block(block)).target);
  await new Bridge(agent).call('web-close', ids);
  await win.run('wait', 'tabs.0.blocks.1.target', 'null');
  await win.run('press', 'Reload');
  expect(await win.run('read')).toBe('Still here\n');
});

test("a person's download is named, and kept where nothing is dropped for room", async ({ win, site, agent, box }) => {
  const person = new Person(await attachToWindow(win));
  const file = site.route('/report.csv', (_request, response) => {
    response.writeHead(200, { 'content-disposition': 'attachment' }).end('a,b');
  });
  const { block } = await win.do(`page.open:${site.page(`${BANDS}<a href="${file}">Export</a>`)}`);
  await win.run('click', 'page.screen', '20,20');
  await win.run('wait', '--control', 'notice.close');
  const notice = await person.evaluate("document.querySelector('.toast .banner-text').textContent");
  const [, path = ''] = /^Downloaded to (.+\/data\/downloads\/.+\/report\.csv)$/.exec(String(notice)) ?? [];
  expect(readFileSync(path, 'utf8')).toBe('a,b');

  const { target } = await win.block(block);
  const intent = await new Page(new Bridge(agent), Object(target), Object({})).intent();
  await intent.act({ action: 'download', selector: { text: 'Export' } });
  expect(['artifacts', 'downloads'].map((name) => readdirSync(`${box.config}/data/${name}`).length)).toEqual([1, 1]);
});
