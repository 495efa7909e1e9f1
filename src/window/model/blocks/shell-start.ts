import { delimiter } from 'node:path';
import { BLOCK_VARIABLE, type Caller } from '../../../core/caller.ts';
import { dividerAfter } from '../../../terminal/output/divider.ts';
import { startOfLastLines } from '../../../terminal/output/mirror.ts';
import { withoutQueries } from '../../../terminal/output/sequence.ts';
import type { Session } from '../../../terminal/session.ts';
import { terminalSettings } from '../../../terminal/settings.ts';
import type { WindowServices } from '../services.ts';
import type { Block } from './block.ts';

const MAX_CARRIED_BYTES = 1024 * 1024;

/** Opens a block's shell. For the person it keeps its pagers and history; for a `run` it is the caller's. */
export function startShell(
  { id, workspace: { env, name } }: Block,
  { sessions, config, settings, preferences }: WindowServices<'sessions' | 'config' | 'settings' | 'preferences'>,
  cwd: string,
  earlier: Session | undefined,
  runner: Caller | undefined,
): Session {
  const inherited = runner?.env ?? env;
  const path = (inherited.PATH ?? '/usr/local/bin:/usr/bin:/bin')
    .split(delimiter)
    .filter((folder) => folder !== config.bin);
  const { cols, rows } = earlier?.record ?? {};
  const session = sessions.create(
    { cwd, cols, rows },
    { origin: runner?.origin ?? 'person', cwd, env: inherited },
    {
      attended: !runner,
      env: {
        [BLOCK_VARIABLE]: String(id),
        PATH: [config.bin, ...path].join(delimiter),
        COLORFGBG: preferences.theme(preferences.appearance(name).theme).base === 'dark' ? '15;0' : '0;15',
      },
      history: earlier && carriedOver(earlier, settings.get(terminalSettings).scrollback),
    },
  );
  session.heldByBlock = true;
  return session;
}

/** The end of an earlier session's output, with a line under it. */
function carriedOver({ transcript: { log } }: Session, lines: number): Buffer | undefined {
  const output = withoutQueries(log.read(startOfLastLines(log, lines, MAX_CARRIED_BYTES), log.end));
  return output.length === 0 ? undefined : Buffer.concat([output, dividerAfter(output)]);
}
