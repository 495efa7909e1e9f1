import { setImmediate } from 'node:timers/promises';

/**
 * Lets all who ask in one turn of the event loop share one look at the machine's processes. It is taken after the last
 * of them has asked, so none gets an old answer, and a hundred sessions that end together cost what one does.
 */
export function sharedLook<Seen>(look: () => Seen | Promise<Seen>): () => Promise<Seen> {
  let next: Promise<Seen> | undefined;
  return () => {
    next ??= setImmediate().then(() => {
      next = undefined;
      return look();
    });
    return next;
  };
}
