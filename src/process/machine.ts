import { statfsSync } from 'node:fs';
import { cpus, freemem, totalmem } from 'node:os';
import { quietly } from '../core/files.ts';
import { processFacts } from './system.ts';

export interface Share {
  used: number;
  total: number;
}

export type MachineSample = Awaited<ReturnType<typeof sampleMachine>>;

/** The machine's counters at one moment. What it can't report is undefined, never zero. */
export async function sampleMachine(folder: string) {
  const disk = quietly(() => statfsSync(folder));
  const used = disk ? (disk.blocks - disk.bfree) * disk.bsize : 0;
  return {
    /** Time since boot, for each core. */
    cores: cpus().map(({ times }) => {
      const total = Object.values(times).reduce((sum, time) => sum + time, 0);
      return { used: total - times.idle, total };
    }),
    memory: { used: totalmem() - freemem(), total: totalmem() },
    disk: disk?.blocks ? { used, total: used + disk.bavail * disk.bsize } : undefined,
    traffic: await processFacts.traffic(),
  };
}
