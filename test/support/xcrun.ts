import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../../src/core/files.ts';
import { shellQuote } from '../../src/core/shell-quote.ts';

const SCRIPT = join(import.meta.dirname, '../fixtures/xcrun.cjs');

export interface XcrunState {
  /** What `simctl list devices -j` prints. */
  simulators?: { devices: Record<string, object[]> };
  /** The entries of `devicectl list devices`. Without them there is no devicectl. */
  phones?: object[];
  /** The installed apps, by bundle id. One with a pid is running. */
  apps?: Record<string, { executable: string; pid?: number }>;
  /** The entries that `log stream` and `log show` print, whatever the predicate. */
  log?: object[];
  /** A PNG in base64. */
  screenshot?: string;
  /** A call whose arguments hold the key fails with the value. */
  failures?: Record<string, string>;
  /** A call whose arguments hold this never ends. */
  hangsOn?: string;
}

export interface StandInXcrun {
  /** The entry for PATH. */
  path: string;
  calls(): string[][];
  pids(): number[];
  update(changes: XcrunState): void;
}

export function installXcrun(folder: string, initial: XcrunState): StandInXcrun {
  const path = join(folder, 'xcode');
  mkdirSync(path, { recursive: true });
  const command = [process.execPath, SCRIPT, path].map(shellQuote).join(' ');
  writeFileSync(join(path, 'xcrun'), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  writeFileSync(join(path, 'calls.jsonl'), '');
  const state = {};
  const update = (changes: XcrunState) =>
    replaceFile(join(path, 'state.json'), JSON.stringify(Object.assign(state, changes)));
  const recorded = (): { args: string[]; pid: number }[] =>
    readFileSync(join(path, 'calls.jsonl'), 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  update(initial);
  return {
    path,
    update,
    calls: () => recorded().map(({ args }) => args),
    pids: () => recorded().map(({ pid }) => pid),
  };
}
