import { closeSync, constants, openSync } from 'node:fs';
import { quietly } from '../core/files.ts';
import { capture } from './execute.ts';

/** The bytes that one line may hold in canonical mode. The kernel drops the rest without a word. */
export const CANONICAL_LINE_BYTES = process.platform === 'linux' ? 4095 : 1023;

/**
 * Node has no `tcgetattr`, so this asks `stty`. Undefined when the terminal has gone. In canonical mode the kernel
 * collects input into lines, which line editors and full-screen programs turn off.
 */
export async function readTtyModes(tty: string) {
  const fd = quietly(() => openSync(tty, constants.O_RDONLY | constants.O_NOCTTY | constants.O_NONBLOCK));
  if (fd === undefined) return undefined;
  const printed = capture('stty', ['-a'], fd).finally(() => closeSync(fd));
  const flags = (await printed).stdout.split(/[\s;]+/);
  if (!flags.includes('icanon') && !flags.includes('-icanon')) return undefined;
  return { canonical: flags.includes('icanon'), echo: flags.includes('echo') };
}
