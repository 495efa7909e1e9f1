import { parseJson } from '../core/json.ts';

const [QUOTE, BACKSLASH, COMMA, COLON] = Buffer.from('"\\,:');
const [OPENERS, CLOSERS] = [[...Buffer.from('{[')], [...Buffer.from('}]')]];

/** No key or id that is worth answering is longer. */
const MAX_TOKEN_BYTES = 1024;

export type RequestId = string | number;

export const asId = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? value : undefined);

/** Finds the top-level `id` of a JSON object that is too large to keep or too damaged to parse. It may come last. */
export class IdScanner {
  id: RequestId | undefined;
  #depth = 0;
  #inString = false;
  #escaped = false;
  #key: unknown;
  /** The key or value that is being read at the top level. */
  #token: number[] = [];

  scan(bytes: Buffer): void {
    for (const byte of bytes) {
      if (this.#inString) {
        this.#inString = this.#escaped || byte !== QUOTE;
        this.#escaped = !this.#escaped && byte === BACKSLASH;
        this.#keep(byte);
      } else if (OPENERS.includes(byte)) {
        this.#depth++;
      } else if (CLOSERS.includes(byte)) {
        if (this.#depth-- === 1) this.#endValue();
      } else if (this.#depth === 1 && byte === COLON) {
        this.#key = this.#takeToken();
      } else if (this.#depth === 1 && byte === COMMA) {
        this.#endValue();
      } else {
        this.#inString = byte === QUOTE;
        this.#keep(byte);
      }
    }
  }

  #keep(byte: number): void {
    if (this.#depth === 1 && this.#token.length <= MAX_TOKEN_BYTES) this.#token.push(byte);
  }

  #takeToken(): unknown {
    const token = this.#token.splice(0);
    return token.length > MAX_TOKEN_BYTES ? undefined : parseJson(Buffer.from(token).toString());
  }

  #endValue(): void {
    const value = this.#takeToken();
    if (this.#key === 'id') this.id = asId(value);
    this.#key = undefined;
  }
}
