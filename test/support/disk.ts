import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Sandbox } from './sandbox.ts';

/** Leaves no room on the disk, or with `inodes`, no file to be made. Returns the way to undo that. */
export type Fill = (what?: 'blocks' | 'inodes') => () => void;

/** Runs a test with a small disk at a folder. */
export async function withSmallDisk(box: Sandbox, folder: string, body: (fill: Fill) => Promise<void>, mebibytes = 8) {
  mkdirSync(folder, { recursive: true });
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${mebibytes}m,nr_inodes=2000`, 'tmpfs', folder]);
  const filler = join(folder, 'filler');
  mkdirSync(filler);
  const fills = {
    blocks: () => appendFileSync(join(filler, 'large'), Buffer.alloc((mebibytes + 1) * 2 ** 20)),
    inodes() {
      for (let count = 0; ; count++) writeFileSync(join(filler, String(count)), '');
    },
  };
  try {
    await body((what = 'blocks') => {
      expect(fills[what]).toThrow(/ENOSPC/);
      return () => rmSync(filler, { recursive: true });
    });
  } finally {
    await box.cli('runtime', 'stop');
    execFileSync('umount', ['--lazy', folder]);
  }
}
