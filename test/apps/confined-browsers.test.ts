import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { locateBrowser } from '../../src/browser/locate.ts';
import { prepareProfile } from '../../src/browser/profile.ts';
import { installFlatpak, installSnap } from '../support/confined-browser.ts';
import { needs } from '../support/needs.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { finish, type Sandbox } from '../support/sandbox.ts';
import { Bridge, test, textsOf } from '../support/web.ts';
import { Win } from '../support/window.ts';

const SNAP_PROFILES = 'snap/chromium/common/tiller-profiles';

test.beforeEach(({ task, skip }) => needs({ task, skip }, 'chromium', 'bwrap', 'linux'));

const use = (box: Sandbox, path: string) => box.settings({ browser: { path } });

test('Chrome is preferred to a snap that comes before it', async ({ box }) => {
  const real = locateBrowser(undefined, box.env);
  installSnap(box);
  symlinkSync(real, box.path('root/usr/bin/google-chrome'));
  expect((await box.json('app', 'web-open', '--url', 'about:blank')).execution.ok).toBe(true);
  expect(existsSync(box.path('confined.log'))).toBe(false);
});

const SANDBOXES = [
  ['snap', installSnap, SNAP_PROFILES],
  ['Flatpak', installFlatpak, '.var/app/org.chromium.Chromium/data/tiller-profiles'],
] as const;

for (const [kind, install, profiles] of SANDBOXES)
  test(
    `a ${kind} opens local pages, uploads and downloads, and keeps nothing`,
    releaseIf(kind !== 'snap'),
    async ({ box }) => {
      use(box, install(box));
      box.write('shop/.git/HEAD', '');
      box.write('shop/app.js', 'out.textContent = "Loaded"');
      box.write('shop/.env', 'out.textContent = "Hidden file"');
      const html = `<p id="out"></p><script src="../app.js"></script><script src="../.env"></script>
    <input type="file" onchange="files[0].text().then((it) => out.textContent = files[0].name + ' ' + it)">
    <a download="got.txt" href="data:text/plain,fetched">Get</a>`;
      const page = await new Bridge(await box.agent()).open(pathToFileURL(box.write('shop/web/index.html', html)).href);
      expect(textsOf(page.summary)).toContain('Loaded');

      const files = [box.write('.cache/sent.txt', 'content')];
      expect(await page.call('web-upload', { selector: { css: 'input' }, files })).toMatchObject({ files });
      await page.call('web-wait', { targetText: 'sent.txt content' });
      await page.call('web-download', { selector: { text: 'Get' }, outFile: 'got.txt' });
      expect(box.read('got.txt')).toBe('fetched');
      await page.call('web-close');
      expect([readdirSync(box.path(profiles)), box.read('confined.log')]).toEqual([[], 'started\n']);
    },
  );

test(
  'a profile keeps its logins from one kind of browser to the other, and outlasts the snap',
  RELEASE,
  async ({ box, site }) => {
    const real = locateBrowser(undefined, box.env);
    const snap = installSnap(box);
    const url = site.page(
      '<script>document.write(localStorage.visits = Number(localStorage.visits ?? 0) + 1)</script>',
    );
    const bridge = new Bridge(await box.agent());
    const visit = async (browser: string) => {
      use(box, browser);
      const page = await bridge.open(url, { profile: 'work' });
      await page.call('web-close');
      return textsOf(page.summary).join();
    };
    expect([await visit(real), await visit(snap), await visit(snap), await visit(real)]).toEqual(['1', '2', '3', '4']);
    expect(readdirSync(box.path(SNAP_PROFILES))).toEqual([]);
    await visit(snap);
    rmSync(box.path('snap'), { recursive: true });
    expect(await visit(real)).toBe('1');
  },
);

test("the window opens in a snap, which can't read Tiller's own files", RELEASE, async ({ box }) => {
  use(box, installSnap(box));
  const win = new Win(box);
  await win.open();
  await win.run('send', 'echo $((6 * 7))\n');
  await win.shows(/^42$/m);
});

test('the demo runs in a snap, and leaves no profile there', RELEASE, async ({ box }) => {
  use(box, installSnap(box));
  mkdirSync(box.path('t'));
  const { stdout } = await finish(box.spawn(['demo', '--json'], { TMPDIR: box.path('t') }));
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, proof: 'verified' });
  expect(readdirSync(box.path(SNAP_PROFILES))).toEqual([]);
});

test("a profile's files move to where the next browser can write them", ({ box }) => {
  const [profile, snap] = [box.path('work'), { kind: 'snap', folder: box.path(SNAP_PROFILES) } as const];
  box.write('work/Cookies', 'user=ada');
  const moved = prepareProfile(profile, snap);
  expect([dirname(moved), readFileSync(`${moved}/Cookies`, 'utf8')]).toEqual([snap.folder, 'user=ada']);
  expect(prepareProfile(profile, undefined)).toBe(profile);
  expect([box.read('work/Cookies'), readdirSync(snap.folder)]).toEqual(['user=ada', []]);
});

test("a snap that doesn't start is named as one", async ({ box }) => {
  use(box, box.write('chromium-browser', '#!/bin/sh\nexec /snap/bin/no-such-browser "$@"\n', 0o755));
  expect((await box.json('app', 'web-open', '--url', 'about:blank')).execution).toMatchObject({
    error: 'browser_start_failed',
    message: expect.stringMatching(/It is a snap.*not found/),
  });
});
