/** The one error shape that callers see. */
export interface Failure {
  ok: false;
  error: string;
  message: string;
  [detail: string]: unknown;
}

/** An expected failure. Its message names the cause and the next step. */
export class TillerError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly details: Record<string, unknown> = {},
    /** The details as a person reads them, where the message alone isn't enough. */
    readonly text?: string,
  ) {
    super(message);
  }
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

export function diskFull(what: string, details?: Record<string, unknown>): TillerError {
  return new TillerError('disk_full', `No space is left on the disk ${what}. Free some space and try again.`, details);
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

export function toFailure(error: unknown): Failure {
  const known =
    explain(error) ??
    new TillerError('internal_error', `Tiller failed unexpectedly: ${messageOf(error)}. \`tiller log\` has details.`);
  return { ok: false, error: known.code, message: known.message, ...known.details };
}
