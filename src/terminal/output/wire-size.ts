/** MCP clients drop the connection at 10 MiB a message, and text is escaped twice on its way to them. */
const MAX_WIRE_BYTES = 9 * 1024 * 1024;

/** What each byte of UTF-8 swells to. */
const WIRE_BYTES = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte < 0x80 ? JSON.stringify(JSON.stringify(String.fromCharCode(byte))).length - '"\\"\\""'.length : 1,
);
const MOST_PER_CHARACTER = Math.max(...WIRE_BYTES);

/** Many short calls let the loop be compiled early and stay so. */
const STRETCH_BYTES = 64 * 1024;

export function fitsOnWire(...texts: string[]): boolean {
  if (texts.reduce((sum, text) => sum + text.length, 0) * MOST_PER_CHARACTER <= MAX_WIRE_BYTES) return true;
  let total = 0;
  for (const bytes of texts.map((text) => Buffer.from(text))) {
    for (let start = 0; start < bytes.length; start += STRETCH_BYTES) {
      total += wireBytes(bytes.subarray(start, start + STRETCH_BYTES));
    }
  }
  return total <= MAX_WIRE_BYTES;
}

function wireBytes(bytes: Uint8Array): number {
  let total = 0;
  for (let index = 0; index < bytes.length; index++) total += WIRE_BYTES[bytes[index] as number] as number;
  return total;
}
