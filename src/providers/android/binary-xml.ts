/** Android's compiled XML, as ResourceTypes.h lays it out: chunks that begin with a type, a header size and a size. */
const CHUNK = { document: 0x0003, strings: 0x0001, resourceIds: 0x0180, start: 0x0102, end: 0x0103 };
const VALUE = { string: 0x03, decimal: 0x10, hexadecimal: 0x11, boolean: 0x12 };
const CHUNK_HEADER_BYTES = 8;
const ATTRIBUTE_BYTES = 20;
const UTF8_FLAG = 0x100;
const NO_STRING = 0xffffffff;

/** Longer than any name or version. It bounds the work that a damaged pool can cause. */
const MAX_STRING_BYTES = 2048;

export type ManifestElement = ReturnType<typeof elementOf>;

/** The elements in document order. Damaged input throws a RangeError, as Buffer does for a read out of bounds. */
export function* elementsOf(bytes: Buffer): Generator<ManifestElement> {
  const document = chunkAt(bytes, 0);
  if (document.type !== CHUNK.document) throw new RangeError('it is not compiled XML');
  let strings: Buffer | undefined;
  let resourceIds: Buffer = Buffer.alloc(0);
  let depth = 0;
  for (let at = document.headerSize; at < document.bytes.length; ) {
    const chunk = chunkAt(document.bytes, at);
    const body = chunk.bytes.subarray(chunk.headerSize);
    at += chunk.bytes.length;
    if (chunk.type === CHUNK.strings) strings ??= chunk.bytes;
    else if (chunk.type === CHUNK.resourceIds) resourceIds = body;
    else if (chunk.type === CHUNK.end) depth--;
    else if (chunk.type === CHUNK.start) {
      if (!strings) throw new RangeError('it has no string pool');
      yield elementOf(body, depth++, strings, resourceIds);
    }
  }
}

function chunkAt(bytes: Buffer, at: number) {
  const [headerSize, size] = [bytes.readUInt16LE(at + 2), bytes.readUInt32LE(at + 4)];
  if (headerSize < CHUNK_HEADER_BYTES || size < headerSize) throw new RangeError('a chunk is smaller than its header');
  return { type: bytes.readUInt16LE(at), headerSize, bytes: slice(bytes, at, size) };
}

/** Strings are decoded on demand, so that thousands of elements or attributes that share a huge one cost nothing. */
function elementOf(body: Buffer, depth: number, strings: Buffer, resourceIds: Buffer) {
  const [start, size, count] = [body.readUInt16LE(8), body.readUInt16LE(10), body.readUInt16LE(12)];
  return {
    depth,
    is: (name: string) => stringAt(strings, body.readUInt32LE(4)) === name,
    /** Android goes by the resource id where there is one. Shrinkers blank the name and leave that. */
    attribute(name: string, resourceId?: number) {
      for (let index = 0; index < count; index++) {
        if (size < ATTRIBUTE_BYTES) throw new RangeError('an attribute is too small');
        const attribute = slice(body, start + index * size, size);
        const key = attribute.readUInt32LE(4);
        const id = key * 4 < resourceIds.length && resourceIds.readUInt32LE(key * 4);
        if (id ? id === resourceId : stringAt(strings, key) === name) return typedValue(attribute, strings);
      }
      return undefined;
    },
  };
}

/** Undefined for a reference into the app's resources. */
function typedValue(attribute: Buffer, strings: Buffer): string | number | boolean | undefined {
  const [raw, type, data] = [attribute.readUInt32LE(8), attribute.readUInt8(15), attribute.readUInt32LE(16)];
  if (type === VALUE.string) return stringAt(strings, raw === NO_STRING ? data : raw);
  if (type === VALUE.boolean) return data !== 0;
  return type === VALUE.decimal || type === VALUE.hexadecimal ? data : undefined;
}

function stringAt(pool: Buffer, index: number): string {
  if (index >= pool.readUInt32LE(8)) return '';
  const isUtf8 = (pool.readUInt32LE(16) & UTF8_FLAG) !== 0;
  const unit = isUtf8 ? 1 : 2;
  let at = pool.readUInt32LE(20) + pool.readUInt32LE(pool.readUInt16LE(2) + index * 4);
  const readUnit = () => {
    at += unit;
    return pool.readUIntLE(at - unit, unit);
  };
  // A length whose top bit is set goes on in a second unit.
  const readLength = () => {
    const [first, top] = [readUnit(), 2 ** (unit * 8 - 1)];
    return first < top ? first : (first - top) * top * 2 + readUnit();
  };
  // UTF-8 strings give their length twice: in characters, then in bytes.
  if (isUtf8) readLength();
  const length = readLength() * unit;
  return slice(pool, at, length).toString(isUtf8 ? 'utf8' : 'utf16le', 0, Math.min(length, MAX_STRING_BYTES));
}

function slice(bytes: Buffer, at: number, length: number): Buffer {
  if (at + length > bytes.length) throw new RangeError('it is cut short');
  return bytes.subarray(at, at + length);
}
