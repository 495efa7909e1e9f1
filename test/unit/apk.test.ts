import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openPromise } from 'yauzl';
import { ZipFile } from 'yazl';
import { readApk } from '../../src/providers/android/apk.ts';
import { scratchFolder } from '../support/folder.ts';
import { checkAsync } from '../support/property.ts';

const REAL = join(import.meta.dirname, '../../node_modules/appium-uiautomator2-server/apks');
const real = (pattern: RegExp) => join(REAL, readdirSync(REAL).find((name) => pattern.test(name)) ?? '');

function file(content: Buffer | string, name = 'app.apk', folder = scratchFolder()): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function zip(entries: Record<string, Buffer | string>): Promise<Buffer> {
  const archive = new ZipFile();
  for (const [name, content] of Object.entries(entries)) archive.addBuffer(Buffer.from(content), name);
  archive.end();
  return buffer(archive.outputStream);
}

const apk = (manifest: Buffer | string) => zip({ 'AndroidManifest.xml': manifest });
const u16 = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);

function chunk(type: number, header: Buffer, ...body: Buffer[]): Buffer {
  const rest = Buffer.concat([header, ...body]);
  return Buffer.concat([u16(type, 8 + header.length), u32(8 + rest.length), rest]);
}

type Attributes = [nameOrId: string | number, value: string | number | boolean][];

/** A manifest as a shrinker leaves it: an attribute with a resource id has no name. */
function compile(root: Attributes, application: Attributes = [], utf8 = true): Buffer {
  const ids = [...root, ...application].flatMap(([name]) => (typeof name === 'number' ? [name] : []));
  const strings = ids.map(() => '');
  const index = (text: string | number) => (typeof text === 'number' ? ids.indexOf(text) : strings.push(text) - 1);
  const typed = (value: Attributes[number][1]) =>
    typeof value === 'string' ? [0x03, index(value)] : [typeof value === 'number' ? 0x10 : 0x12, Number(value)];
  const start = (tag: string, attributes: Attributes) =>
    chunk(
      0x102,
      u32(1, -1),
      u32(-1, index(tag)),
      u16(20, 20, attributes.length, 0, 0, 0),
      ...attributes.map(([name, value]) => {
        const [type = 0, data = 0] = typed(value);
        return u32(-1, index(name), -1, 8 | (type << 24), data);
      }),
    );
  const elements = [start('manifest', root), start('application', application)];
  const length = (count: number) => Buffer.from(count < 128 ? [count] : [128 | (count >> 8), count & 255]);
  const encoded = strings.map((text) =>
    Buffer.concat(
      utf8
        ? [length(text.length), length(Buffer.byteLength(text)), Buffer.from(`${text}\0`)]
        : [u16(text.length), Buffer.from(`${text}\0`, 'utf16le')],
    ),
  );
  const offsets = encoded.map((_, at) => Buffer.concat(encoded.slice(0, at)).length);
  const header = u32(strings.length, 0, utf8 ? 0x100 : 0, 28 + strings.length * 4, 0);
  return chunk(3, u32(), chunk(1, header, u32(...offsets), ...encoded), chunk(0x180, u32(), u32(...ids)), ...elements);
}

const PACKAGE: Attributes[number] = ['package', 'com.example.shop'];

function survivesDamage(manifest: Buffer): Promise<void> {
  const folder = scratchFolder();
  const edit = fc.tuple(fc.nat(), fc.oneof(fc.constantFrom(0, 1, 0x7f, 0x80, 0xff), fc.nat(255)));
  const damage = [fc.array(edit, { maxLength: 8 }), fc.option(fc.nat(), { freq: 2 })] as const;
  const property = fc.asyncProperty(...damage, async (edits, end) => {
    const bytes = Buffer.from(manifest);
    for (const [at, value] of edits) bytes[at % bytes.length] = value;
    const path = file(await apk(bytes.subarray(0, end ?? undefined)), 'app.apk', folder);
    await readApk(path).then(
      ({ packageName }) => expect(packageName).toMatch(/^[\w.]+$/),
      (error) => expect(error).toMatchObject({ code: 'invalid_apk', message: expect.not.stringContaining('no zip') }),
    );
  });
  return checkAsync(property, 400);
}

describe.skipIf(!existsSync(REAL))('real APKs (needs the optional package appium-uiautomator2-server)', () => {
  test('an app gives its package, version, size and hash', async () => {
    const path = real(/-v[\d.]+\.apk$/);
    const bytes = readFileSync(path);
    const found = await readApk(path);
    expect(found).toEqual({
      path,
      bytes: bytes.length,
      sha256: createHash('sha256').update(bytes).digest('hex'),
      packageName: 'io.appium.uiautomator2.server',
      versionCode: expect.any(Number),
      versionName: /-v([\d.]+)\.apk$/.exec(path)?.[1],
    });
    expect(found.versionCode).toBeGreaterThan(100);
  });

  test('an instrumentation APK has no version', async () => {
    const found = await readApk(real(/androidTest\.apk$/));
    expect(found).toMatchObject({ packageName: 'io.appium.uiautomator2.server.test', versionCode: 0 });
  });

  test('a download that broke off is refused', async () => {
    const path = file(readFileSync(real(/androidTest\.apk$/)).subarray(0, 100_000));
    await expect(readApk(path)).rejects.toMatchObject({
      code: 'invalid_apk',
      message: expect.stringContaining('download it again'),
    });
  });

  test('a damaged manifest gives a result or invalid_apk', async () => {
    const archive = await openPromise(real(/androidTest\.apk$/));
    for await (const entry of archive.eachEntry()) {
      if (entry.fileName === 'AndroidManifest.xml')
        await survivesDamage(await buffer(await archive.openReadStreamPromise(entry)));
    }
  });
});

test.for([true, false])('attributes are found by resource id alone (UTF-8: %s)', async (utf8) => {
  const versionName = `1.0-β日本${'x'.repeat(200)}`;
  const manifest = compile([PACKAGE, [0x0101021b, 42], [0x0101021c, versionName]], [[0x01010272, true]], utf8);
  const found = await readApk(file(await apk(manifest)));
  expect(found).toMatchObject({ packageName: 'com.example.shop', versionCode: 42, versionName, testOnly: true });
});

test('a damaged UTF-8 manifest gives a result or invalid_apk', () =>
  survivesDamage(compile([PACKAGE, [0x0101021c, '1.0']], [[0x01010272, true]])));

test.for<[string, () => Promise<string> | string, RegExp]>([
  ['a missing file', () => join(scratchFolder(), 'none.apk'), /doesn't exist.*assembleDebug/],
  ['a folder', scratchFolder, /is a folder/],
  ['an empty file', () => file(''), /no zip file/],
  ['a page of HTML', () => file('<html>Sign in to download</html>'), /no zip file/],
  ['a zip with no manifest', async () => file(await zip({ 'a.txt': 'a' })), /no AndroidManifest/],
  ['a manifest in plain text', async () => file(await apk('\ufeff<?xml version="1.0"?><manifest/>')), /plain text/],
  ['a huge manifest', async () => file(await apk(Buffer.alloc(9 * 1024 * 1024))), /too large/],
  ['a package that is no name', async () => file(await apk(compile([['package', 'a; b']]))), /names no package/],
  ['an .aab', () => file('', 'app.aab'), /app bundle.*bundletool/],
  ['a renamed .aab', async () => file(await zip({ 'base/manifest/AndroidManifest.xml': 'x' })), /app bundle/],
  ['an .apks', () => file('', 'app.apks'), /several APKs/],
  ['an .xapk', () => file('', 'app.XAPK'), /several APKs/],
  ['a renamed .xapk', async () => file(await zip({ 'base.apk': 'x' })), /several APKs/],
  ['a split', async () => file(await apk(compile([PACKAGE, ['split', 'config.en']]))), /"config.en".*install-multiple/],
  ['a base without its splits', async () => file(await apk(compile([PACKAGE], [[0x01010591, true]]))), /other parts/],
])('%s is refused with the next step', async ([, make, message]) => {
  const refusal = { code: 'invalid_apk', message: expect.stringMatching(message) };
  await expect(readApk(await make())).rejects.toMatchObject(refusal);
});
