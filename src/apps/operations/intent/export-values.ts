// The recorded values that an exported Script can't take as they are.
import { relative } from 'node:path';
import { isRecord, type JsonObject } from '../../../core/json.ts';
import { isWithin } from '../../../core/paths.ts';
import { MASK, REDACTED } from '../../../core/redaction/index.ts';
import { shorten } from '../../model/text.ts';
import { Expression, type ScriptLine } from './languages.ts';

/** The Script waits for these before it acts, and a secret in one is warned of. */
const SELECTORS = ['selector', 'to'];

const PATHS = ['baseline', 'file', 'files'];

export class ExportedValues {
  readonly inputs: string[] = [];
  /** The folder that the Script must run in, once a path is relative to it. */
  cwd: string | undefined;
  readonly #notes: ScriptLine[] = [];

  constructor(private readonly folder: string) {}

  ofStep(args: JsonObject): JsonObject {
    const exported = (name: string, value: unknown) => {
      if (SELECTORS.includes(name)) return value;
      return this.orInput(PATHS.includes(name) ? this.#portable(value) : value, name);
    };
    return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, exported(name, value)]));
  }

  /** Each text that lost a secret becomes an input, however deep it lies, as a token does in a mock's JSON. */
  orInput(value: unknown, field: string): unknown {
    if (Array.isArray(value)) return value.map((part, index) => this.orInput(part, `${field}.${index}`));
    if (isRecord(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, part]) => [key, this.orInput(part, `${field}.${key}`)]),
      );
    if (typeof value !== 'string' || !(value.includes(REDACTED) || value.includes(MASK))) return value;
    const name = `secret${this.inputs.length + 1}`;
    this.inputs.push(name);
    if (value !== REDACTED) this.#notes.push({ comment: `${name} is the whole ${field}: ${shorten(value, 200)}` });
    return new Expression('input', name);
  }

  /** Comments on the inputs so far that stand for more than a secret. */
  takeNotes(): ScriptLine[] {
    return this.#notes.splice(0);
  }

  /** A Script that is kept with its project must find the project's files in any checkout. */
  #portable(path: unknown): unknown {
    if (Array.isArray(path)) return path.map((each) => this.#portable(each));
    if (typeof path !== 'string' || !isWithin(path, this.folder)) return path;
    this.cwd = this.folder;
    return `./${relative(this.folder, path)}`;
  }
}
