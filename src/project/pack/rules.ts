import { basename, dirname } from 'node:path';
import { NEVER_SOURCE } from '../../core/generated-names.ts';
import { holdsKey } from '../../core/redaction/index.ts';

/** Why something is left out, as a person reads it. */
export const REASONS = {
  env_file: 'an environment file',
  agent_settings: "an agent's settings",
  key_file: 'a private key file',
  holds_key: 'holds a key',
  outside_link: 'a link out of the project',
  special_file: 'a pipe, socket or device',
  unreadable: "can't be read",
  odd_name: "a name that a zip can't hold",
  tiller_config: "Tiller's config folder, or a backup of it",
  history: 'version history',
  generated: 'dependencies, build output or a cache',
  ignored: 'ignored by git',
} as const;

export type Reason = keyof typeof REASONS;

/** By path from the project's top. */
export type Omissions = Map<string, Reason>;

export const FOR_KEYS: readonly Reason[] = ['env_file', 'agent_settings', 'key_file', 'holds_key'];
const ROUTINE: readonly Reason[] = ['history', 'generated', 'ignored'];

/** Left out for keys, for a cause that nobody would expect, or as a matter of routine. */
export function groupOmissions(omissions: Omissions) {
  const all = [...omissions].map(([path, reason]) => ({ path, reason })).sort((a, b) => (a.path < b.path ? -1 : 1));
  return {
    keys: all.filter(({ reason }) => FOR_KEYS.includes(reason)),
    unexpected: all.filter(({ reason }) => !FOR_KEYS.includes(reason) && !ROUTINE.includes(reason)),
    routine: all.filter(({ reason }) => ROUTINE.includes(reason)),
  };
}

export type OmissionGroups = ReturnType<typeof groupOmissions>;
export type Omission = OmissionGroups['keys'][number];

const KEY_FILE = /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|\.(pem|key|p8|p12|pfx|ppk|jks|keystore)$/;

/** Case is ignored, as it is on a Mac's disk. */
export function reasonByName(path: string, isFolder: boolean): Reason | undefined {
  const name = basename(path).toLowerCase();
  if (name.startsWith('.env') || (!isFolder && name.endsWith('.env'))) return 'env_file';
  if (/^tiller-backup-.*\.zip$/.test(name)) return 'tiller_config';
  if (/^settings.*\.json$/s.test(name) && basename(dirname(path)).toLowerCase() === '.claude') return 'agent_settings';
  if (!isFolder && KEY_FILE.test(name)) return 'key_file';
  if (['.git', '.hg', '.svn'].includes(name)) return 'history';
  if (NEVER_SOURCE.test(name)) return 'generated';
  return holdsKey(basename(path)) ? 'holds_key' : undefined;
}
