import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '../src/core/files.ts';
import { readProc } from '../src/process/linux/stat.ts';
import type { Sample } from './level.ts';
import { isRuntime } from './processes.ts';
import type { Run } from './run.ts';

const MIB = 2 ** 20;
const HISTORY = /\/(commands\.jsonl|session\.json|goals\/g\d+\.jsonl)$/;

/** Chromium makes this file of 4 MiB once in each profile, some time after its start. */
const SET_ASIDE = '/BrowserMetrics-spare.pma';

/** Measures from outside, in /proc and on the disk. Undefined while there is no runtime. */
export function takeSample({ processes, progress, config, temporary }: Run): Sample | undefined {
  const [runtime] = processes
    .all()
    .filter(isRuntime)
    .sort((a, b) => Number(a.started) - Number(b.started));
  const kib = runtime && /^VmRSS:\s+(\d+)/m.exec(readProc(`${runtime.pid}/status`) ?? '')?.[1];
  if (!kib) return undefined;
  const sample = {
    calls: progress.calls,
    memoryMib: Number(kib) / 1024,
    descriptors: listFolder(`/proc/${runtime.pid}/fd`).length,
    diskMib: 0,
    historyMib: 0,
  };
  const measure = (path: string) => {
    const stat = lstatSync(path, { throwIfNoEntry: false });
    if (stat?.isDirectory()) for (const name of listFolder(path)) measure(join(path, name));
    else if (!path.endsWith(SET_ASIDE))
      sample[HISTORY.test(path) ? 'historyMib' : 'diskMib'] += (stat?.size ?? 0) / MIB;
  };
  for (const folder of [config, temporary]) measure(folder);
  return sample;
}
