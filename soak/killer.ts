import type { Caller } from './caller.ts';
import type { Lane } from './lanes/lane.ts';
import { isBrowser, isHost, isRuntime, type Marked } from './processes.ts';
import { CALM_SHARE, type Victim } from './progress.ts';
import { Random } from './random.ts';
import type { Run } from './run.ts';

const SHARES = { runtime: 0.15, host: 0.3 };

/** So many kills of the runtime come while it is still recovering. The others wait until every lane is at work. */
const HASTY_SHARE = 0.25;

/** A victim that isn't there is looked for again after this many calls. */
const RETRY_CALLS = 50;

interface Kill {
  victim: Victim;
  /** Where in the run, from 0 to 1. */
  at: number;
}

function plan(kills: number, random: Random): Kill[] {
  const runtimes = Math.ceil(kills * SHARES.runtime);
  const hosts = Math.floor(kills * SHARES.host);
  const spread = (victim: Victim, count: number, span: number) =>
    Array.from({ length: count }, (_, index) => ({ victim, at: ((index + random.fraction()) / count) * span }));
  return [
    ...spread('runtime', runtimes, 1 - CALM_SHARE),
    ...spread('host', hosts, 1),
    ...spread('client', kills - runtimes - hosts, 1),
  ].sort((a, b) => a.at - b.at);
}

/** Sends the run's `kill -9`s, paced by its calls. `onCalm` is called once the runtime has had its last. */
export async function killAsPlanned(run: Run, callers: Caller[], lanes: Lane[], onCalm: () => void): Promise<void> {
  const { options, progress, processes } = run;
  const random = new Random(options.seed, 'kills');
  const killOneOf = (fits: (marked: Marked) => boolean, choice: number) => {
    const all = processes.all();
    const fitting = all.filter(fits);
    // Between fork and exec, a child looks like its parent.
    const victims = fitting.filter(
      ({ parent, command }) => !all.some((it) => it.pid === parent && it.command === command),
    );
    const victim = victims[Math.floor(choice * victims.length)];
    return victim !== undefined && processes.kill(victim.pid);
  };
  const kill = (victim: Victim, choice: number) => {
    if (victim === 'client') return callers[Math.floor(choice * callers.length)]?.kill();
    return killOneOf(victim === 'runtime' ? isRuntime : (marked) => isHost(marked) || isBrowser(marked), choice);
  };

  const kills = plan(options.kills, random);
  const lastOfRuntime = kills.findLast(({ victim }) => victim === 'runtime');
  if (!lastOfRuntime) onCalm();
  for (const planned of kills) {
    const { victim, at } = planned;
    const [choice, isHasty] = [random.fraction(), random.fraction() < HASTY_SHARE];
    const isSpared = () => victim === 'runtime' && progress.isLate;
    await progress.until(() => progress.calls >= at * options.calls || isSpared());
    if (victim === 'runtime' && !isHasty)
      await progress.until(
        () => lanes.every(({ workedAfter }) => workedAfter === progress.kills.runtime) || isSpared(),
      );
    while (!progress.isOver && !isSpared()) {
      if (await kill(victim, choice)) {
        progress.kills[victim]++;
        break;
      }
      const retryAt = progress.calls + RETRY_CALLS;
      await progress.until(() => progress.calls >= retryAt);
    }
    if (planned === lastOfRuntime && !progress.isOver) onCalm();
  }
}
