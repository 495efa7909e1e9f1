import { appendFileSync, existsSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { type Bridge, test as ownRuntimeTest, runtimeTest as test } from '../support/web.ts';

const PAINTER = `<style>html{background:#fff}</style><button onclick="document.documentElement.style.background = '#00f'">Paint</button>`;

/** Has Chromium play a video. `probe` is a function of a canvas's context, and is run on frames all through it. */
async function play(bridge: Bridge, path: string, probe: string) {
  const page = await bridge.open('about:blank');
  const script = `async () => {
    const video = Object.assign(document.createElement('video'), { src: 'data:video/webm;base64,' + window.film });
    await new Promise((onloadeddata, onerror) => Object.assign(video, { onloadeddata, onerror }));
    const pen = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext('2d');
    const seen = [];
    for (let step = 0; step <= 20; step++) {
      await new Promise((onseeked) => Object.assign(video, { onseeked, currentTime: (video.duration * step) / 20.01 }));
      // A frame may not be ready to draw when the seek ends, and the canvas then stays transparent.
      do pen.drawImage(video, 0, 0);
      while (pen.getImageData(0, 0, 1, 1).data[3] === 0 && (await new Promise(requestAnimationFrame)));
      seen.push((${probe})(pen));
    }
    return seen.filter((it, at) => it !== seen[at - 1]);
  }`;
  for (const part of readFileSync(path, 'base64').match(/.{1,200000}/g) ?? [])
    await page.evaluate(`void (window.film = (window.film ?? '') + '${part}')`);
  return (await page.call('web-eval', { script, timeoutMs: 30_000 })).result;
}

const COLOUR = `(pen) => { const [red, , blue] = pen.getImageData(600, 400, 1, 1).data; return red > 200 ? 'white' : blue > 200 ? 'blue' : 'dark' }`;

test("an Intent's recording plays in its report with the actions marked, and is verified", async ({
  bridge,
  site,
  box,
}) => {
  const page = await bridge.open(site.page(PAINTER));
  const intent = await page.intent({ record: true });
  await intent.act({ action: 'tap', selector: { text: 'Paint' } });
  const { recordings } = await intent.decide({ agentDecision: 'complete' });
  expect(await play(bridge, recordings[0].path, COLOUR)).toEqual(['white', 'blue']);
  expect((await page.call('web-tabs', { operation: 'list' })).tabs).toHaveLength(1);

  const request = { namespace: 'intent', operationId: intent.id, includeRecordedPayloads: true };
  const archive = await bridge.call('evidence', {
    operation: 'export',
    ...request,
    outputDir: join(box.home, intent.id),
  });
  const report = await bridge.open(pathToFileURL(archive.reportPath).href);
  const shown = `async () => {
    const [video, track] = document.querySelectorAll('video, track');
    await video.play();
    if (track.readyState < 2) await new Promise((onload) => Object.assign(track, { onload }));
    return [video.videoWidth, [...track.track.cues].map((cue) => cue.text)];
  }`;
  expect(await report.evaluate(shown)).toEqual([1280, ['1. tap button “Paint”']]);
  const { archiveDir, manifestSha256 } = archive;
  const verify = () => bridge.attempt('evidence', { operation: 'verify', archiveDir, manifestSha256 });
  expect(await verify()).toMatchObject({ integrity: 'verified' });
  appendFileSync(join(archiveDir, `payload-${recordings[0].sha256}.webm`), 'x');
  expect(await verify()).toMatchObject({ error: 'payload_checksum_mismatch' });
});

test('a Script records the browser that it opens and closes, and only when asked', async ({ bridge, site }) => {
  const source = `exports.main = async (ctx) => {
    const { target } = (await ctx.call('web-open', { url: '${site.page(PAINTER)}' })).result;
    await ctx.call('web-click', { selector: { text: 'Paint' } }, { target });
    await ctx.call('web-close', {}, { target });
  }`;
  const { recordings } = await bridge.script(source, {}, { record: true });
  // The video may begin before the new browser has drawn the page.
  expect((await play(bridge, recordings[0].path, COLOUR)).slice(-2)).toEqual(['white', 'blue']);
  expect(await bridge.script(source)).not.toHaveProperty('recordings');
});

test("a browser's recording follows its actions to another tab, and comes with web-close", async ({ bridge, site }) => {
  const page = await bridge.open(site.page('<p>First'), { record: true });
  await page.call('web-tabs', { operation: 'open', url: site.page('<style>html{background:#00f}</style>') });
  const { recording } = await page.call('web-close');
  expect((await play(bridge, recording.path, COLOUR)).at(-1)).toBe('blue');
});

test('a password that the page reveals stays dots in every frame', async ({ bridge, site }) => {
  // Full blocks fill the field from top to bottom, and dots leave its top white.
  const body = `<input type="password" aria-label="Password" style="position:fixed;inset:0;height:200px;padding:0;border:0;outline:0;font:170px monospace;caret-color:transparent">
    <button style="margin-top:300px" onclick="const old = document.querySelector('input'); old.replaceWith(Object.assign(old.cloneNode(), { type: 'text' }))">Show</button>`;
  const page = await bridge.open(site.page(body), { record: true });
  await page.call('web-input', { selector: { css: 'input' }, value: '██████' });
  await page.click({ text: 'Show' });
  const { recording } = await page.call('web-close');
  const ink = `(pen) => [30, 100].map((y) => pen.getImageData(0, y, 500, 1).data.some((it) => it < 60)).join()`;
  const seen = await play(bridge, recording.path, ink);
  expect(seen.at(-1)).toBe('false,true');
  expect(seen).not.toContain('true,true');
});

ownRuntimeTest('a running recording is not dropped to make room for other files', async ({ bridge, site, box }) => {
  box.settings({ apps: { artifactsMiB: 1 } });
  const page = await bridge.open(site.page(PAINTER), { record: true });
  await page.click({ text: 'Paint' });
  const inArtifacts = (name: string) => join(box.config, 'data', 'artifacts', name);
  for (const [index, name] of ['older', 'newer'].entries()) {
    const time = new Date(Date.now() + (index + 1) * 3_600_000);
    appendFileSync(inArtifacts(name), Buffer.alloc(2 ** 20));
    utimesSync(inArtifacts(name), time, time);
  }
  // The first file that the runtime writes makes it measure the folder.
  await page.call('web-screenshot');
  await expect.poll(() => existsSync(inArtifacts('older')), { timeout: 20_000 }).toBe(false);
  rmSync(inArtifacts('newer'));
  const { recording } = await page.call('web-close');
  expect(await play(bridge, recording.path, COLOUR)).toEqual(['white', 'blue']);
});
