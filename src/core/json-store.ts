import { dirname } from 'node:path';
import { TillerError } from './errors.ts';
import { makePrivateFolder, readText, removeFile, replaceFile } from './files.ts';
import { isRecord, type JsonObject, parseJson } from './json.ts';

/** A zod schema, or a parser of the same shape where a hook can't afford to load zod. */
export interface StoredSchema<Value> {
  safeParse(fields: JsonObject): { data?: Value | undefined };
}

/** A file that holds one JSON object and its `format` number, and is replaced whole. */
export class JsonStore<Value extends object> {
  constructor(
    readonly path: string,
    private readonly schema: StoredSchema<Value>,
    private readonly format = 1,
  ) {}

  /** Undefined when the file is absent or damaged. */
  read(onDamage?: () => void): Value | undefined {
    const text = readText(this.path);
    if (text === undefined) return undefined;
    const stored = parseJson(text);
    const { format, ...fields } = isRecord(stored) ? stored : { format: undefined };
    assertKnownFormat(this.path, format, this.format);
    const value = isRecord(stored) ? this.schema.safeParse(fields).data : undefined;
    if (!value) onDamage?.();
    return value;
  }

  /** Makes the file's folder if need be. */
  write(value: Value): void {
    makePrivateFolder(dirname(this.path));
    replaceFile(this.path, `${JSON.stringify({ format: this.format, ...value })}\n`);
  }

  remove(): void {
    removeFile(this.path);
  }
}

/** Refuses a stored file that a later release wrote, so that it is neither misread nor overwritten. */
export function assertKnownFormat(path: string, found: unknown, known: number): void {
  if (typeof found !== 'number' || found <= known) return;
  const message = `${path} has format ${found}, and this Tiller reads up to ${known}. Upgrade Tiller to open it.`;
  throw new TillerError('format_too_new', message);
}
