import { buffer } from 'node:stream/consumers';
import yauzl, { type Entry } from 'yauzl';

export interface Manifest {
  name: string;
  versionCode: number;
  versionName: string;
}

const START_ELEMENT = 0x102;
const UTF8_POOL = 0x100;
const STRING_VALUE = 3;

function manifestBytes(apk: Buffer): Promise<Buffer> {
  return new Promise((resolve, reject) =>
    yauzl.fromBuffer(apk, (error, zip) => {
      if (error) return reject(error);
      let found = false;
      zip.on('error', reject).on('end', () => found || reject(new Error('No manifest')));
      zip.on('entry', (entry: Entry) => {
        if (entry.fileName !== 'AndroidManifest.xml') return;
        found = true;
        zip.openReadStream(entry, (error, stream) => (error ? reject(error) : resolve(buffer(stream))));
      });
    }),
  );
}

/** The string pool is the first chunk. The strings that matter here are short, so their lengths take one unit. */
function poolString(xml: Buffer, index: number): string {
  const at = 8 + xml.readUInt32LE(28) + xml.readUInt32LE(36 + index * 4);
  if (xml.readUInt32LE(24) & UTF8_POOL) return xml.toString('utf8', at + 2, at + 2 + xml.readUInt8(at + 1));
  return xml.toString('utf16le', at + 2, at + 2 + xml.readUInt16LE(at) * 2);
}

function rootAttributes(xml: Buffer): Map<string, string> {
  let chunk = 8;
  while (xml.readUInt16LE(chunk) !== START_ELEMENT) chunk += Math.max(8, xml.readUInt32LE(chunk + 4));
  const attributes = new Map<string, string>();
  for (let index = 0; index < xml.readUInt16LE(chunk + 28); index++) {
    const at = chunk + 16 + xml.readUInt16LE(chunk + 24) + index * xml.readUInt16LE(chunk + 26);
    const data = xml.readUInt32LE(at + 16);
    const value = xml[at + 15] === STRING_VALUE ? poolString(xml, data) : String(data);
    attributes.set(poolString(xml, xml.readUInt32LE(at + 4)), value);
  }
  return attributes;
}

/** Undefined for anything but a zip with a binary manifest. */
export async function readManifest(apk: Buffer): Promise<Manifest | undefined> {
  try {
    const root = rootAttributes(await manifestBytes(apk));
    const name = root.get('package');
    if (!name) return undefined;
    return { name, versionCode: Number(root.get('versionCode') ?? 0), versionName: root.get('versionName') ?? 'null' };
  } catch {
    return undefined;
  }
}
