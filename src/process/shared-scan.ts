import { setImmediate } from 'node:timers/promises';

/**
 * Lets all who ask in one turn of the event loop share one scan of the machine's processes. It is taken after the last
 * of them has asked, so none gets an old answer, and a hundred sessions that end together cost what one does.
 */
export function sharedScan<Result>(scan: () => Result | Promise<Result>): () => Promise<Result> {
  let next: Promise<Result> | undefined;
  return () => {
    next ??= setImmediate().then(() => {
      next = undefined;
      return scan();
    });
    return next;
  };
}
