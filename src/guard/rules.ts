import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigFolder } from '../core/config-folder.ts';
import { makeIgnoredFolder, PRIVATE_FILE, quietly, removeFile } from '../core/files.ts';
import { exists } from '../core/paths.ts';
import type { Settings } from '../core/settings.ts';
import type { FenceContext } from './path-classifier.ts';
import { type GuardSettings, guardSettings } from './settings.ts';

export function fenceOf(
  settings: Settings,
  config: ConfigFolder,
  project: string,
  env: FenceContext['env'],
): FenceContext {
  return { project, configFolder: config.path, env, rules: rulesInForce(settings, config) };
}

/**
 * The rules to judge by. A new process has no last good settings to keep, and only `neverDelete` is off by default.
 * So an empty file notes that it is on, for the times when the settings can't be read whole.
 */
function rulesInForce(settings: Settings, config: ConfigFolder): GuardSettings {
  const rules = settings.get(guardSettings);
  const marker = join(config.data, 'never-delete');
  const wasOn = exists(marker);
  if (settings.file.isIncomplete) return { ...rules, neverDelete: rules.neverDelete || wasOn };
  if (wasOn && !rules.neverDelete) quietly(() => removeFile(marker));
  if (rules.neverDelete && !wasOn) {
    quietly(() => {
      makeIgnoredFolder(config.data);
      writeFileSync(marker, '', { mode: PRIVATE_FILE });
    });
  }
  return rules;
}
