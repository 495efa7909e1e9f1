import { readFileSync } from 'node:fs';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { quietly } from '../../core/files.ts';
import { isRecord } from '../../core/json.ts';
import { parseJsonc } from '../../core/jsonc.ts';

export const DEFAULT_LIMITS = { enabled: true, keep: 50, maxMiB: 200 };

export type Limits = typeof DEFAULT_LIMITS;

/** The hook reads these three by hand, as loading the schema library would take longer than its snapshot. */
export function readLimits(config: ConfigFolder): Limits {
  const given = quietly(() => parseJsonc(readFileSync(config.settings)).root.snapshots);
  const { enabled, keep, maxMiB } = isRecord(given) ? given : DEFAULT_LIMITS;
  return {
    enabled: enabled !== false,
    keep: typeof keep === 'number' && keep >= 1 ? Math.floor(keep) : DEFAULT_LIMITS.keep,
    maxMiB: typeof maxMiB === 'number' && maxMiB > 0 ? maxMiB : DEFAULT_LIMITS.maxMiB,
  };
}

export const MIB = 2 ** 20;

/** What all projects' snapshots may take together: 320 MiB, or more for a person who has raised `maxMiB`. */
export const totalBytesOf = ({ maxMiB }: Limits) => 1.6 * Math.max(maxMiB, DEFAULT_LIMITS.maxMiB) * MIB;
