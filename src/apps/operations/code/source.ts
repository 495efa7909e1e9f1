import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import type { Code } from '../../../core/code.ts';
import type { ErrorCode } from '../../../core/error-codes.ts';
import { errnoOf, invalidArgument, messageOf, missingArgument, TillerError } from '../../../core/errors.ts';
import { decodeText } from '../../../core/files.ts';
import { realPath } from '../../../core/paths.ts';
import { splitMark } from '../../../core/saved-text.ts';

export const language = z.enum(['javascript', 'python']);

type Given = Pick<Code, 'language'> & { source?: string; sourcePath?: string; entrypoint?: string };

interface Rules {
  /** The argument that holds it. */
  field: string;
  cwd: string;
  maxBytes: number;
  /** The error for a file that can't be read. */
  unavailable: ErrorCode;
}

export function readCode({ language, source, sourcePath, entrypoint = 'main' }: Given, rules: Rules): Code {
  const { field, cwd, maxBytes } = rules;
  if (source !== undefined && sourcePath !== undefined)
    throw invalidArgument(`${field}.sourcePath`, 'give source or sourcePath, not both.');
  if (sourcePath !== undefined) {
    const filename = resolve(cwd, sourcePath);
    // As for Node and Python themselves, the imports of a link lie beside its target.
    return { language, source: readSource(filename, rules), filename: realPath(filename), entrypoint };
  }
  if (source === undefined) throw missingArgument(`${field}.source`);
  if (Buffer.byteLength(source) > maxBytes)
    throw invalidArgument(`${field}.source`, `must be at most ${maxBytes} bytes.`);
  const filename = join(realPath(cwd), `inline.${language === 'python' ? 'py' : 'js'}`);
  return { language, source: decodeText(Buffer.from(source)), filename, entrypoint };
}

function readSource(path: string, { field, maxBytes, unavailable }: Rules): string {
  try {
    const stat = statSync(path);
    if (!stat.isFile()) throw new Error('it is not a file');
    if (stat.size > maxBytes) throw new Error(`it is larger than ${maxBytes} bytes`);
    const { encoding, rest } = splitMark(readFileSync(path));
    return new TextDecoder(encoding, { fatal: true }).decode(rest);
  } catch (error) {
    const cause =
      errnoOf(error) === 'ENOENT'
        ? "it doesn't exist"
        : error instanceof TypeError
          ? 'it is not UTF-8 text'
          : messageOf(error);
    throw new TillerError(unavailable, `Can't read ${path}: ${cause}.`, { field: `${field}.sourcePath` });
  }
}
