import { statfsSync } from 'node:fs';
import { cpus, freemem, totalmem } from 'node:os';
import { quietly } from '../core/files.ts';
import { processFacts } from './system.ts';

export interface Share {
  used: number;
  total: number;
}

/** The machine's counters at one moment. What it can't report is undefined, never zero. */
export interface MachineSample {
  /** Time since boot, for each core. */
  cores: Share[];
  memory: Share;
  disk: Share | undefined;
  /** Bytes since boot, without loopback. */
  traffic: { received: number; sent: number } | undefined;
}

export async function sampleMachine(folder: string): Promise<MachineSample> {
  const disk = quietly(() => statfsSync(folder));
  const used = disk ? (disk.blocks - disk.bfree) * disk.bsize : 0;
  return {
    cores: cpus().map(({ times }) => {
      const total = Object.values(times).reduce((sum, time) => sum + time, 0);
      return { used: total - times.idle, total };
    }),
    memory: { used: totalmem() - freemem(), total: totalmem() },
    disk: disk?.blocks ? { used, total: used + disk.bavail * disk.bsize } : undefined,
    traffic: await processFacts.traffic(),
  };
}
