import type { Duplex } from 'node:stream';

/** A `Child`'s own end of its channel. Node wraps an inherited pipe in this class, and no socket is opened. */
export function parentPipe(): Duplex {
  const { Socket } = process.getBuiltinModule('node:net');
  return new Socket({ fd: 3, readable: true, writable: true });
}
