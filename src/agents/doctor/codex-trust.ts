import { createHash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { type JsonObject, sortedJson, valueAt } from '../../core/json.ts';
import { realPath } from '../../core/paths.ts';
import type { Handler } from './handlers.ts';

const DEFAULT_SECONDS = 600;

/** Events whose matcher Codex ignores. */
const UNMATCHED = ['UserPromptSubmit', 'Stop', 'Interrupt'];

/**
 * Codex keeps what the user chose in `/hooks` under `hooks.state` in config.toml. The key is the hook's file and its
 * place in that, and `trusted_hash` is a hash of the hook as it then was.
 */
export function codexTrust(handler: Handler, file: string, config: JsonObject): 'trusted' | 'untrusted' | 'disabled' {
  const { event, place, matcher, command, timeout = DEFAULT_SECONDS, statusMessage, async = false } = handler;
  const event_name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
  // Codex resolves the links in CODEX_HOME, but not those in the default folder's path.
  const state = [file, join(realPath(dirname(file)), basename(file))]
    .map((path) => valueAt(config, ['hooks', 'state', [path, event_name, ...place].join(':')]))
    .find(Boolean);
  if (valueAt(state, 'enabled') === false) return 'disabled';
  const identity = {
    event_name,
    matcher: UNMATCHED.includes(event) ? undefined : matcher,
    hooks: [{ type: 'command', command, timeout, async, statusMessage }],
  };
  const hash = `sha256:${createHash('sha256').update(sortedJson(identity)).digest('hex')}`;
  return valueAt(state, 'trusted_hash') === hash ? 'trusted' : 'untrusted';
}
