import { appendFileSync } from 'node:fs';
import { PRIVATE_FILE, readEnd, readText, replaceFile, trimLines } from './files.ts';
import { isRecord, type JsonObject, parseJson } from './json.ts';
import { assertKnownFormat, type StoredSchema } from './json-store.ts';

const LF = 0x0a;

/**
 * An append-only file of JSON lines with one writer. Each line carries the format version under `formatKey`.
 * An entry is in the file when `append` returns, so it outlives a kill of this process.
 */
export class Journal<Entry extends object> {
  /** False when the file may end in a line that a crash or a full disk tore. */
  #endsCleanly = false;

  constructor(
    readonly path: string,
    private readonly format: number,
    private readonly schema: StoredSchema<Entry>,
    private readonly formatKey = 'v',
  ) {}

  append(entry: Entry): void {
    const torn = !this.#endsCleanly && (readEnd(this.path, 1)[0] ?? LF) !== LF;
    this.#endsCleanly = false;
    appendFileSync(this.path, (torn ? '\n' : '') + this.#lineOf(entry), { mode: PRIVATE_FILE });
    this.#endsCleanly = true;
  }

  /** Readers see the old entries or all of these. */
  replace(entries: readonly Entry[]): void {
    replaceFile(this.path, entries.map((entry) => this.#lineOf(entry)).join(''));
  }

  /** Past `maxBytes`, drops the older half. */
  trim(maxBytes: number): void {
    trimLines(this.path, maxBytes);
  }

  /** Every whole entry, oldest first. Torn lines were never acknowledged, and are passed over with any other damaged line. */
  read(onDamage?: (lineNumber: number) => void): Entry[] {
    const entries: Entry[] = [];
    for (const [index, line] of (readText(this.path) ?? '').split('\n').entries()) {
      const value = parseJson(line);
      const { [this.formatKey]: format, ...fields }: JsonObject = isRecord(value) ? value : {};
      assertKnownFormat(this.path, format, this.format);
      const entry = isRecord(value) ? this.schema.safeParse(fields).data : undefined;
      if (entry) entries.push(entry);
      else if (line) onDamage?.(index + 1);
    }
    return entries;
  }

  #lineOf(entry: Entry): string {
    return `${JSON.stringify({ [this.formatKey]: this.format, ...entry })}\n`;
  }
}
