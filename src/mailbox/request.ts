import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { messageOf, TillerError } from '../core/errors.ts';
import { decodeText } from '../core/files.ts';
import { isRecord, parseJson } from '../core/json.ts';
import { VERSION } from '../core/version.ts';
import {
  LONGEST_REQUEST_MS,
  MAX_REQUEST_BYTES,
  PROTOCOL,
  protocolMismatch,
  REQUEST_LIFETIME_MS,
  requestTooLarge,
} from './protocol.ts';

/** Someone writing a request in place, not by rename, gets this long to finish it. */
const WRITING_GRACE_MS = 1000;

/** Most requests carry some dozens of variables, which `z.record` would check and copy one by one. */
const isEnvironment = (value: unknown) => isRecord(value) && Object.values(value).every((it) => typeof it === 'string');

const requestFields = z.strictObject({
  command: z.string(),
  args: z.record(z.string(), z.unknown()).optional(),
  /** Ask for the reply as a person reads it. */
  text: z.boolean().optional(),
  protocol: z.number().optional(),
  /** The id of the runtime that it is meant for. */
  runtime: z.string().optional(),
  /** Milliseconds since the epoch. */
  expires_at: z.number().optional(),
  origin: z.enum(['agent', 'person']).optional(),
  cwd: z.string().startsWith('/').optional(),
  env: z.custom<Record<string, string>>(isEnvironment, 'must be an object of strings').optional(),
  block: z.int().positive().optional(),
  replyBytes: z.int().min(16_384).optional(),
  conversation: z.string().optional(),
  viaDaemon: z.boolean().optional(),
  canAsk: z.boolean().optional(),
  roots: z.array(z.string().startsWith('/')).optional(),
  /** How long the sender can wait for the reply. It also reads reports of progress meanwhile. */
  waitMs: z.int().min(0).max(LONGEST_REQUEST_MS).optional(),
  process: z.strictObject({ pid: z.int().positive(), started: z.string() }).optional(),
});

const requestSchema = z.compile(requestFields);

export type Request = z.output<typeof requestFields>;

/** The request in a file, the reason to refuse it, or `unfinished` while it may still be being written. */
export function readRequest(path: string): Request | TillerError | 'unfinished' {
  let fd: number | undefined;
  try {
    // A pipe must not block the runtime, and a link must not lead it elsewhere.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    const stat = fstatSync(fd);
    if (!stat.isFile()) return badRequest('is not a plain file');
    if (stat.size > MAX_REQUEST_BYTES) return requestTooLarge(stat.size);
    const value = parseJson(decodeText(readFileSync(fd)));
    if (value !== undefined) return checkRequest(value, stat.mtimeMs);
    if (Math.abs(Date.now() - stat.mtimeMs) < WRITING_GRACE_MS) return 'unfinished';
    return badRequest('is not complete JSON. Write it under another name, then rename it to end in .json');
  } catch (error) {
    return badRequest(`can't be read (${messageOf(error)})`);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function checkRequest(value: unknown, writtenAt: number): Request | TillerError {
  if (isRecord(value) && typeof value.protocol === 'number' && value.protocol !== PROTOCOL) {
    return protocolMismatch({ protocol: value.protocol }, { protocol: PROTOCOL, version: VERSION });
  }
  const parsed = requestSchema.safeParse(value);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    return badRequest(`is malformed: ${[...(issue?.path ?? []), issue?.message].join(': ')}`);
  }
  if (Date.now() > (parsed.data.expires_at ?? writtenAt + REQUEST_LIFETIME_MS)) {
    const message = 'The request expired before it was taken, and did not run. Send it again.';
    return new TillerError('request_expired', message);
  }
  return parsed.data;
}

function badRequest(problem: string): TillerError {
  return new TillerError('bad_request', `The request ${problem}.`);
}
