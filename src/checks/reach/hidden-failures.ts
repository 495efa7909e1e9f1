// Whether the scripts and targets that a check reaches let a failure through.
import { whyCannotFail } from '../command/cannot-fail.ts';
import { FILTERS } from '../command/filters.ts';
import { quoted } from '../command/syntax.ts';
import { soundsLikeTest } from '../runners/names.ts';
import type { Footing, Step } from './footing.ts';

const HOUSEKEEPING = /^(rm|cp|mv|ln|touch|chmod|echo|printf|kill|pkill|date|ls)$/;

/** Its status only chooses what runs next, or nothing reads it. */
const isHidden = ({ isIgnored, guard }: Step) => isIgnored || /\|\|\(| if( |$)/.test(guard);

function canFail(step: Step): boolean {
  const { kind, words, text } = step;
  // These can end a script from wherever they stand.
  if (/^(exit|return|trap|source|\.)$/.test(words[0] ?? '')) return words[1] !== '0' && kind !== 'chore';
  if (/^(inert|message|assignment|leave)$/.test(kind) || isHidden(step)) return false;
  return whyCannotFail({ command: text, exitCode: 0 }) === undefined;
}

/** Whether a step says something of the code's behaviour, as a build, a linter or a pager doesn't. */
function judges({ kind, runner, words: [program = '', ...args] }: Step): boolean {
  if (runner) return runner.language !== undefined;
  const onlyShows = FILTERS.test(program) && !/\b(exit|die)\b|^-e\b/.test(args.join(' '));
  return /^(test|product|assertion|other|leave)$/.test(kind) && !onlyShows && !HOUSEKEEPING.test(program);
}

const isInTestUnit = ({ trail }: Step) => trail.slice(1).some(({ name }) => soundsLikeTest(name));

/** Says how steps pass whatever their tests find, as a phrase that follows a unit's name. */
export function hidingIn(steps: readonly Step[]): { step: Step; how: string } | undefined {
  const hidden = steps.filter((step) => step.trail.length > 1 && isHidden(step));
  const test = hidden.find((step) => judges(step) && (step.runner || step.kind === 'test' || isInTestUnit(step)));
  const counted = steps.filter(canFail);
  // A command at the end of a pipe gives the pipe's status, and a filter there says nothing.
  const isDecided = counted.some((step) => (test ? judges(step) : !step.guard.endsWith('|') || judges(step)));
  if (isDecided) return undefined;
  const ignored = test ?? hidden.find(({ runner }) => runner);
  if (ignored) return { step: ignored, how: `passes even when ${quoted(ignored.text)} fails` };
  const step = steps.findLast(isInTestUnit);
  return step && { step, how: 'runs nothing that can fail' };
}

/** Why a check can't fail because of what it reaches, and how to mend that. Undefined when it can fail, or might. */
export function whyHidden({ steps, missing, targets, isCut }: Footing): string | undefined {
  const isGuess = steps.some(({ settings }) => settings.some(({ name }) => name === 'a conditional recipe'));
  const found = isCut || isGuess || missing.size > 0 ? undefined : hidingIn(steps);
  // A target that only prints still fails when make can't find its prerequisites.
  const needsFiles = [...targets.values()].some((prerequisites) => prerequisites.length > 0);
  if (!found || (found.step.kind === 'message' && needsFiles)) return undefined;
  return `It can't fail, because ${found.step.trail[1]?.name} ${found.how}. Mend that first, or use a command that runs the tests directly.`;
}
