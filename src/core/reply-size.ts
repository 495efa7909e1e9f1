/** A client may escape a reply once more before its model sees it, as Codex does, so that is the size that counts. */
export const escapedSize = (value: unknown) => Buffer.byteLength(JSON.stringify(JSON.stringify(value) ?? ''));

/** How much of a reply one list may take. A reply can have two, beside its other fields. */
export const listRoom = (replyBytes: number | undefined) => replyBytes && Math.floor(replyBytes * 0.4);

/** Tells, for each item of a list in turn, whether it still fits. The first always does, so that a cursor moves on. */
export function fitsIn(room: number | undefined): (item: unknown) => boolean {
  if (room === undefined) return () => true;
  let taken = 0;
  return (item) => {
    const isFirst = taken === 0;
    taken += escapedSize(item);
    return isFirst || taken <= room;
  };
}

/** What `make` gives for the largest length, roughly, at which that fits the room. */
export function shrinkToFit<T>(room: number | undefined, most: number, make: (length: number) => T): T {
  if (room === undefined) return make(most);
  for (let length = Math.min(most, room); ; ) {
    const made = make(length);
    const size = escapedSize(made);
    if (size <= room || length <= 1) return made;
    length = Math.max(1, Math.floor(length * Math.min(0.9, room / size)));
  }
}
