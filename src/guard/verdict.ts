import { dirname, join } from 'node:path';
import { RISK_KINDS, type Risk } from '../command/consent.ts';
import { exists, isWithin, realPath } from '../core/paths.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { allowing, restrictedAmong } from './command-rules.ts';
import { type FoundRisk, findRisks } from './confirmation.ts';
import { type Effect, readable } from './effects.ts';
import { findRefusal, type Refusal, refusalOf } from './fence.ts';
import { type FenceContext, PathClassifier } from './path-classifier.ts';
import type { Rules } from './rules.ts';
import { PROJECT_SETTINGS } from './settings.ts';
import { newBeside, risksOfWidening } from './widening.ts';

export interface GuardContext extends FenceContext {
  rules: Rules;
  /** The client can type into a running command without the guard's knowing. */
  missesTyping?: boolean;
  /** The processes that the caller may end without asking. */
  ownPids?: (() => Promise<number[]>) | undefined;
}

/** A risk, and the rule that makes it one. Without `rule`, it comes of what the guard knows of programs. */
export type RuledRisk = FoundRisk & { rule?: string };

/** With a refusal there are no risks, since nobody will be asked. */
export interface Verdict {
  refusal?: Refusal;
  /** Gravest first. */
  risks: RuledRisk[];
  /** The risks that a rule of the person's allows, or that git covers. Nobody is asked, but the files at stake are still saved. */
  allowed: RuledRisk[];
}

/**
 * What the rules say of some effects, which must include the programs that run. The runtime, the hook and
 * `guard check` all go by this. It changes nothing.
 */
export async function verdictOn(all: readonly Effect[], context: GuardContext): Promise<Verdict> {
  const { rules, ownPids } = context;
  const [refused] = restrictedAmong(all, rules.refuseCommands);
  if (refused) {
    const rule = nameOf(rules, 'refuseCommands', refused.pattern);
    const refusal = refusalOf(refused.effect, ['rule', `the rule ${rule} forbids it. Don't try another way`, rule]);
    return { refusal, risks: [], allowed: [] };
  }
  const asked = restrictedAmong(all, rules.askCommands).map(({ effect, pattern }) => {
    const rule = nameOf(rules, 'askCommands', pattern);
    return askedBy(rule, effect, `comes under the rule ${rule}`);
  });
  const effects = all.filter(({ type }) => type !== 'run');
  if (effects.length === 0) return { risks: asked, allowed: [] };

  const fence = { ...context, approvable: [...(context.approvable ?? []), ...newBeside(effects, context)] };
  const refusal = await findRefusal(effects, fence, context.missesTyping);
  if (refusal) return { refusal, risks: [], allowed: [] };

  const allowed: RuledRisk[] = [];
  const byRule = new Map<string | undefined, Effect[]>();
  for (const effect of effects) {
    const pattern = allowing(effect, rules.allowCommands);
    if (!byRule.get(pattern)?.push(effect)) byRule.set(pattern, [effect]);
  }
  for (const [pattern, own] of byRule) {
    if (pattern === undefined) continue;
    const rule = nameOf(rules, 'allowCommands', pattern);
    allowed.push(...(await findRisks(own, fence, ownPids)).map((risk) => ({ ...risk, rule })));
  }
  const found = await findRisks(byRule.get(undefined) ?? [], fence, ownPids);
  allowed.push(...found.filter(({ isCommitted }) => isCommitted));
  const risks = [
    ...found.filter(({ isCommitted }) => !isCommitted),
    ...risksOfWidening(effects, fence).map((risk) => ({ ...risk, rule: 'guard.fence' })),
    ...asked,
    ...risksToProjectRules(effects, [...found, ...allowed], fence),
  ];
  return { risks: risks.sort((a, b) => RISK_KINDS.indexOf(a.kind) - RISK_KINDS.indexOf(b.kind)), allowed };
}

function nameOf({ ofProject }: Rules, list: `${'allow' | 'ask' | 'refuse'}Commands`, pattern: string): string {
  const isProjects = list !== 'allowCommands' && ofProject?.[list].includes(pattern);
  return `guard.${list} "${pattern}"${isProjects ? ` in ${PROJECT_SETTINGS}` : ''}`;
}

function askedBy(rule: string, { what }: { what: string }, cost: string): RuledRisk {
  return { kind: 'rule', what: maskKeys(readable(what)), cost, rule };
}

/** A project's rules lie inside the fence, and an agent could lift one by changing their file. */
function risksToProjectRules(effects: readonly Effect[], losses: readonly Risk[], fence: FenceContext): RuledRisk[] {
  const named = join(fence.project, PROJECT_SETTINGS);
  if (!exists(named)) return [];
  const files = [named, realPath(named)];
  const classifier = new PathClassifier(fence);
  const reaches = (effect: Effect) => {
    if (effect.type === 'discard') return effect.by?.at(-1)?.includes(dirname(PROJECT_SETTINGS));
    if (effect.type !== 'write' && effect.type !== 'delete') return false;
    const deletes = effect.type === 'delete';
    return classifier
      .classify(effect.path, deletes || effect.entry === true)
      .some(
        ({ path }) => path === dirname(named) || files.some((file) => (deletes ? isWithin(file, path) : file === path)),
      );
  };
  const part = effects.find(reaches) ?? losses.find(({ paths }) => paths?.some((path) => files.includes(path)));
  return part
    ? [askedBy(PROJECT_SETTINGS, part, `changes the project's rules for agents, in ${PROJECT_SETTINGS}`)]
    : [];
}
