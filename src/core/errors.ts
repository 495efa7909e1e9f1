import type { ErrorCode } from './error-codes.ts';
import type { JsonObject } from './json.ts';

/** The one error shape that callers see. */
export interface Failure {
  ok: false;
  error: ErrorCode;
  message: string;
  [detail: string]: unknown;
}

const BRAND = Symbol.for('tiller.error');

/** An expected failure. Its message names the cause and the next step. */
export class TillerError extends Error {
  /** Each bundle has its own copy of this class, and errors pass between the bundles of one process. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: a subclass inherits this method, and must keep the usual test.
    return this === TillerError ? BRAND in Object(value) : super[Symbol.hasInstance](value);
  }

  get [BRAND]() {
    return true;
  }

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: JsonObject = {},
    /** The details as a person reads them, where the message alone isn't enough. */
    readonly text?: string,
  ) {
    super(message);
  }

  /** A failure that another of our processes reported. That may be of a later release, whose codes pass as they are. */
  static from({ ok: _, error, message, ...details }: JsonObject, text?: string): TillerError {
    return new TillerError(String(error) as ErrorCode, String(message), details, text);
  }

  /** The same error with more details, or with another message. */
  with(details: JsonObject, message = this.message): TillerError {
    return new TillerError(this.code, message, { ...this.details, ...details }, this.text);
  }
}

export function missingArgument(field: string, choices?: readonly unknown[]): TillerError {
  const hint = choices ? ` It takes: ${choices.join(', ')}.` : '';
  return new TillerError('missing_argument', `The argument ${field} is required.${hint}`, { field });
}

export function invalidArgument(field: string, problem: string): TillerError {
  return new TillerError('invalid_argument', `${field}: ${problem}`, { field });
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is TillerError {
  return error instanceof TillerError && codes.includes(error.code);
}

/** The errno name of a failed system call, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  if (error instanceof TillerError || !(error instanceof Error) || !('code' in error)) return undefined;
  return typeof error.code === 'string' ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isDiskFull(errno: string | undefined): boolean {
  return errno === 'ENOSPC' || errno === 'EDQUOT';
}

export function diskFull(what: string, details?: JsonObject): TillerError {
  return new TillerError('disk_full', `No space is left on the disk ${what}. Free some space and try again.`, details);
}

export function confirmationRequired(cost: string, details: JsonObject): TillerError {
  const message = `${cost}, so nothing was done. Ask the person, and if they agree, repeat the call with confirm:true.`;
  return new TillerError('confirmation_required', message, details);
}

export function noWindow(): TillerError {
  return new TillerError('no_window', 'No window is open, and nothing was done. `tiller open` opens one.');
}

/** Explains an error that comes from the machine's state. Returns undefined for what must be a fault of ours. */
function explain(error: unknown): TillerError | undefined {
  if (error instanceof TillerError) return error;
  const errno = errnoOf(error);
  if (isDiskFull(errno)) return diskFull("that holds Tiller's config folder");
  if (errno === 'EACCES' || errno === 'EPERM' || errno === 'EROFS') {
    return new TillerError('permission_denied', `${messageOf(error)}. Check the owner and mode of that path.`);
  }
  if (errno === 'EMFILE' || errno === 'ENFILE') {
    return new TillerError('too_many_files', 'Too many files are open. Close some sessions, or raise `ulimit -n`.');
  }
  return undefined;
}

/** A fault of ours, as against a refusal or a state of the machine. */
export function isFault(error: unknown): boolean {
  return explain(error) === undefined;
}

export function toTillerError(error: unknown): TillerError {
  const message = `Tiller failed unexpectedly: ${messageOf(error)}. \`tiller log\` has details.`;
  return explain(error) ?? new TillerError('internal_error', message);
}

export function toFailure(error: unknown): Failure {
  const { code, message, details } = toTillerError(error);
  return { ok: false, error: code, message, ...details };
}
