import { basename } from 'node:path';

/** FNV-1a. Loading a real hash would show in a hook's time, and the folder's name is in the key too. */
function hashOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

/** A file's name that stands for a path, or any other text. */
export function keyOf(path: string): string {
  const name = basename(path).replace(/[^\w-]/g, '');
  return `${name.slice(0, 30)}-${hashOf(path)}`;
}
