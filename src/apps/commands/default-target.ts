// The target of a call that names none, or names one in short.
import { z } from 'zod';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { type JsonObject, pick } from '../../core/json.ts';
import { type Target, target as wholeTarget } from '../model/target.ts';
import { shorten } from '../model/text.ts';
import type { CurrentTarget, CurrentTargets } from '../operations/current-target.ts';
import { MAIN_ID } from '../operations/script/calls.ts';
import type { BrowserSession, Browsers } from '../targets/browsers.ts';
import type { AppFacts } from './define.ts';
import { listTabs } from './screen/tabs.ts';

const MAX_CHOICES = 12;

type Context = {
  browsers: Browsers;
  currentTargets: CurrentTargets;
  current?: CurrentTarget | undefined;
  deadline: Deadline;
};

type Declared = Pick<AppFacts, 'platform' | 'findsTarget'> & { name: string; input: z.ZodObject };

export const targetChoice = z
  .union([z.string().min(1).max(400), wholeTarget])
  .optional()
  .describe('Default: your current one. A tab such as tab-2, a browser such as web-1a2b3c4d, or both with / between.');

const tabOf = ({ sessionId, runtimeEpoch }: BrowserSession, targetId = 'main'): Target => ({
  platform: 'web',
  sessionId,
  runtimeEpoch,
  targetId,
});

/** An agent has only what it opened or named. The person also has the only browser, whoever opened it. */
function defaultTarget({ browsers, current }: Context, wantsBrowser: boolean): Target | undefined {
  const { target, browser, isPerson } = current ?? {};
  const { live } = browsers;
  if (target && target.platform !== 'web' && !wantsBrowser) return target;
  if (target?.platform === 'web') {
    // One that has crashed is still given, so that the caller hears why.
    if (!browsers.wasClosed(target.sessionId)) return target;
  } else if (browser && !browser.host.lost) {
    return tabOf(browser);
  }
  return isPerson && live.length === 1 && live[0] ? tabOf(live[0]) : undefined;
}

/** An agent would take whatever it is offered, so it is offered no browser that another is using. */
async function noTarget({ browsers, currentTargets, current, deadline }: Context, field: string): Promise<never> {
  const free = browsers.live.filter((it) => current?.isPerson || !currentTargets.isAnothers(it, current));
  const tabs = free.map(async (browser) =>
    (await listTabs(browser, deadline)).map(({ targetId, url }) => ({
      target: `${browser.sessionId}/${targetId}`,
      url: shorten(url, 120),
    })),
  );
  const choices = (await Promise.all(tabs)).flat().slice(-MAX_CHOICES);
  const how = field === 'target' ? 'as target' : 'by sessionId and targetId';
  const message = `You have no current target, and nothing was done. Open an app with app_open (the command open)${choices.length > 0 ? `, or name one of the choices ${how}` : ''}.`;
  const others =
    free.length < browsers.live.length ? ' Browsers that other agents use are left out: web-sessions has all.' : '';
  throw new TillerError('target_required', message + others, { field, choices });
}

/** For the commands that take `targetChoice`. */
export async function chooseTarget(given: z.output<typeof targetChoice>, context: Context): Promise<Target> {
  if (typeof given === 'object') return given;
  const [, sessionId, targetId] = /^(?:(web-[^/]*)\/?)?(.+)?$/s.exec(given ?? '') ?? [];
  if (sessionId !== undefined) return tabOf(context.browsers.find({ sessionId }), targetId);
  const target = defaultTarget(context, targetId !== undefined) ?? (await noTarget(context, 'target'));
  return target.platform === 'web' && targetId !== undefined ? { ...target, targetId } : target;
}

/** The commands whose `operationId` may be left out, for the Intent that recorded the caller's actions. */
const READS_INTENT = ['intent.export', 'intent.status', 'evidence.export'];

/** The arguments that `withDefaultIds` can supply. */
export function defaultedIds({ name, platform }: Declared): string[] {
  if (READS_INTENT.includes(name)) return ['operationId'];
  return platform ? [MAIN_ID[platform], 'runtimeEpoch', 'packageName', 'bundleId'] : [];
}

/** Adds the ids that a request leaves out. One that names its browser or device gets none of another's. */
export async function withDefaultIds(command: Declared, args: JsonObject, context: Context): Promise<JsonObject> {
  const { name, platform, findsTarget, input } = command;
  if (READS_INTENT.includes(name) && (args.namespace ?? 'intent') === 'intent')
    return { operationId: context.current?.intentId, ...args };
  const main = platform && MAIN_ID[platform];
  if (!main || findsTarget || !(main in input.shape)) return args;
  if (platform === 'multi') {
    const isWhole = args.target !== undefined && typeof args.target !== 'string';
    return isWhole ? args : { ...args, target: await chooseTarget(targetChoice.parse(args.target), context) };
  }
  if (args[main] !== undefined) return args;
  const target = defaultTarget(context, platform === 'web');
  if (target?.platform !== platform) return platform === 'web' ? noTarget(context, main) : args;
  // Where the app may be left out, that means any app.
  const isWanted = (id: string) => !/^(packageName|bundleId)$/.test(id) || !input.shape[id].isOptional();
  return { ...pick(target, Object.keys(input.shape).filter(isWanted)), ...args };
}
