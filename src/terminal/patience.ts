import type { Call } from '../command/call.ts';
import type { Deadline } from '../core/deadline.ts';
import { quietly } from '../core/files.ts';
import { excerpt } from './output/excerpt.ts';
import { Reader } from './reader.ts';
import type { Session } from './session.ts';

const REPORT_EVERY_MS = 1000;
const TAIL_BYTES = 1024;
const LINE_LENGTH = 200;

/** Waits for up to `ms`, or as long as the caller can. Meanwhile the caller hears the session's last line. */
export async function waitPatiently<T>(
  session: Session,
  { deadline, patience }: Call,
  ms: number,
  work: (wait: Deadline) => Promise<T>,
): Promise<T> {
  const timer = patience && setInterval(() => patience.report(quietly(() => lastLine(session)) ?? ''), REPORT_EVERY_MS);
  try {
    return await work((patience?.deadline ?? deadline).within(ms));
  } finally {
    clearInterval(timer);
  }
}

function lastLine(session: Session): string {
  const tail = new Reader(session, 'text', session.transcript.history.latest, 'agent').tail(TAIL_BYTES);
  return excerpt(tail.trimEnd().split('\n').at(-1) ?? '', 0, 0, LINE_LENGTH);
}
