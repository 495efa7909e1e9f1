import { withinTime } from '../core/time-limit.ts';

const LIMIT_SECONDS = 10;

/** Bounds one stretch of reading a project's code, so that no odd file can hang the runtime. */
export const inTime = <Result>(work: () => Result): Result =>
  withinTime(LIMIT_SECONDS * 1000, work, () => new Error(`reading them took more than ${LIMIT_SECONDS} s`));
