import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { extname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { openPromise } from 'yauzl';
import { errnoOf, messageOf, TillerError } from '../../core/errors.ts';
import { elementsOf, type ManifestElement } from './binary-xml.ts';

const MAX_MANIFEST_BYTES = 8 * 1024 * 1024;
const PACKAGE_NAME = /^[a-z]\w*(\.[a-z]\w*)*$/i;

/** From android.R.attr. */
const RESOURCE_IDS: Record<string, number> = {
  versionCode: 0x0101021b,
  versionName: 0x0101021c,
  testOnly: 0x01010272,
  isSplitRequired: 0x01010591,
  requiredSplitTypes: 0x0101064e,
};

const BUILD = 'Build one with `./gradlew assembleDebug` or `flutter build apk --debug`, and give its path.';
const UNIVERSAL =
  'Give one whole APK: `./gradlew assembleDebug` builds it, and `bundletool build-apks --mode=universal` makes it from a bundle.';
const SPLITS = `${UNIVERSAL} Or install all the parts with \`adb install-multiple\`.`;
const BUNDLE = `is an app bundle, which a device can't install. ${UNIVERSAL}`;
const ARCHIVE = `is an archive of several APKs. ${SPLITS}`;

/** What an APK says of itself, read with no Android SDK. */
export async function readApk(given: string) {
  const path = resolve(given);
  try {
    const file = await stat(path);
    if (!file.isFile()) throw invalid(path, `is ${file.isDirectory() ? 'a folder' : 'no file'}, not an APK. ${BUILD}`);
    if (extname(path).toLowerCase() === '.aab') throw invalid(path, BUNDLE);
    if (/\.(apks|xapk|apkm)$/i.test(path)) throw invalid(path, ARCHIVE);
    const identity = identityOf(path, await manifestOf(path));
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(path)) hash.update(chunk);
    return { path, bytes: file.size, sha256: hash.digest('hex'), ...identity };
  } catch (error) {
    if (error instanceof TillerError) throw error;
    const errno = errnoOf(error);
    if (errno === 'ENOENT' || errno === 'ENOTDIR') throw invalid(path, `doesn't exist. ${BUILD}`);
    if (errno === 'EACCES') throw invalid(path, "can't be read. Check its owner and mode.");
    if (errno === 'EMFILE' || errno === 'ENFILE') throw error;
    throw invalid(path, `is no zip file, or a damaged one (${messageOf(error)}). Build or download it again.`);
  }
}

async function manifestOf(path: string): Promise<Buffer> {
  // Android takes entry names that yauzl would refuse, and nothing is extracted here.
  const zip = await openPromise(path, { decodeStrings: false, autoClose: false });
  let problem = `has no AndroidManifest.xml, so it is no APK. ${BUILD}`;
  try {
    for await (const entry of zip.eachEntry()) {
      const name = entry.fileNameRaw.toString();
      if (name === 'base/manifest/AndroidManifest.xml') problem = BUNDLE;
      else if (name.endsWith('.apk') && problem !== BUNDLE) problem = ARCHIVE;
      if (name !== 'AndroidManifest.xml') continue;
      if (entry.uncompressedSize > MAX_MANIFEST_BYTES) throw damaged(path, 'it is too large');
      return await buffer(await zip.openReadStreamPromise(entry));
    }
  } finally {
    zip.close();
  }
  throw invalid(path, problem);
}

function identityOf(path: string, manifest: Buffer) {
  if (/^\s*</.test(manifest.toString('utf8', 0, 64)))
    throw invalid(path, `has a manifest in plain text, as a library or zipped sources do. ${BUILD}`);
  try {
    const { root, application } = topOf(manifest);
    const [packageName, split, versionName] = ['package', 'split', 'versionName'].map((name) => find(root, name));
    if (typeof packageName !== 'string' || !PACKAGE_NAME.test(packageName)) throw damaged(path, 'it names no package');
    if (split) throw invalid(path, `is only the part "${split}" of a split app. ${SPLITS}`);
    if (find(root, 'requiredSplitTypes') || [root, application].some((element) => find(element, 'isSplitRequired')))
      throw invalid(path, `is the base of a split app, and needs its other parts. ${SPLITS}`);
    return {
      packageName,
      // Android, too, counts a missing one as 0.
      versionCode: Number(find(root, 'versionCode')) || 0,
      // It may point into the app's resources instead.
      ...(typeof versionName === 'string' && { versionName }),
      ...(find(application, 'testOnly') === true && { testOnly: true }),
    };
  } catch (error) {
    throw error instanceof RangeError ? damaged(path, errnoOf(error) ? 'it is cut short' : error.message) : error;
  }
}

function topOf(manifest: Buffer): { root?: ManifestElement; application?: ManifestElement } {
  let root: ManifestElement | undefined;
  for (const element of elementsOf(manifest)) {
    if (!root && !element.is('manifest')) break;
    root ??= element;
    if (element.depth === 1 && element.is('application')) return { root, application: element };
  }
  return { root };
}

const find = (element: ManifestElement | undefined, name: string) => element?.attribute(name, RESOURCE_IDS[name]);

function damaged(path: string, how: string): TillerError {
  return invalid(path, `has a damaged AndroidManifest.xml: ${how}. Build or download it again.`);
}

function invalid(path: string, problem: string): TillerError {
  return new TillerError('invalid_apk', `${path} ${problem}`, { path });
}
