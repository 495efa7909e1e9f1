import { type ChildProcess, type IOType, type SpawnOptions, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { isatty } from 'node:tty';
import { listFolder, quietly } from '../core/files.ts';

// A session's terminal is open without close-on-exec, which Node has no way to set. A process that inherits one keeps
// that session's shell from being hung up when the runtime dies.

/** Bounds the work of filling gaps, and keeps terminals' numbers from climbing for ever. */
const MAX_GAPS = 4096;

const openTerminals = () => listFolder('/dev/fd').map(Number).filter(isatty);

/** Like `spawn`, and the child gets /dev/null in place of each terminal. */
export function spawnWithoutTerminals(
  program: string,
  args: readonly string[],
  { stdio: own, ...options }: SpawnOptions & { stdio: (IOType | number)[] },
): ChildProcess {
  const terminals = new Set(openTerminals());
  const nothing = openSync('/dev/null', 'r');
  try {
    const length = Math.max(own.length - 1, ...terminals) + 1;
    const stdio = Array.from({ length }, (_, fd) => own[fd] ?? (terminals.has(fd) ? nothing : 'ignore'));
    return spawn(program, args, { ...options, stdio });
  } finally {
    closeSync(nothing);
  }
}

/**
 * On Linux, node-pty's child closes what it inherits only up to the first unused number, and its own terminal's is
 * one. So during `fork` every gap below the other terminals is filled.
 */
export function aboveAllTerminals<Forked>(fork: () => Forked): Forked {
  const fillers = process.platform === 'linux' ? fillGapsBelow(Math.max(0, ...openTerminals())) : [];
  try {
    return fork();
  } finally {
    for (const fd of fillers) closeSync(fd);
  }
}

/** Fills none when it can't fill all and leave room for a terminal: a shell that inherits is better than no shell. */
function fillGapsBelow(highest: number): number[] {
  const opened: number[] = [];
  while (opened.length < MAX_GAPS) {
    const fd = quietly(() => openSync('/dev/null', 'r'));
    if (fd === undefined) break;
    opened.push(fd);
    // The last two are above the highest, and become the new terminal's two ends.
    if ((opened.at(-2) ?? 0) > highest) {
      for (const spare of opened.splice(-2)) closeSync(spare);
      return opened;
    }
  }
  for (const fd of opened) closeSync(fd);
  return [];
}
