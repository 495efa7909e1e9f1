// The report's order and wording. What a reviewer must not miss comes first, and what is long is folded.
import type { CheckRun, Evidence } from '../entries.ts';
import type { TrackedCheck } from '../goal.ts';
import { outcomeOf, type Proof } from '../proof.ts';
import { count, type Line, type Part, type Span, type Tone } from './document.ts';
import { type Altered, type CriterionReport, nameOf, type Remark, type Report } from './facts.ts';

const MAX_OPEN_LINES = 12;
const MAX_OPEN_DIFF_LINES = 40;
const MAX_OPEN_FILES = 10;

/** Further changed tests get a row each. */
const MAX_DESCRIBED = 40;

const MEANINGS: Record<Proof, string> = {
  verified: 'Tiller ran the check, and it passed',
  altered: 'the check passed, but something that it rests on was changed',
  observed: 'the agent pointed to work that really ran; Tiller did not judge it',
  claimed: "the agent's word alone",
  none: 'no evidence',
  refuted: 'Tiller ran the check, and it failed',
};

const LIMITS = new Map(Object.entries({ max_steps: 'it ran out of steps', timeout: 'it ran out of time' }));

const TONES = new Map<string, Tone>([
  ...['verified', 'completed', 'passed'].map((word) => [word, 'good'] as const),
  ...['altered', 'claimed', 'blocked', 'unknown'].map((word) => [word, 'unsure'] as const),
  ...['refuted', 'failed'].map((word) => [word, 'bad'] as const),
]);

const REMARKS: Record<Remark['kind'], (subject: string) => Line> = {
  stale: () => [{ strong: 'Stale:' }, ' the files have changed since the checks ran.'],
  passed: (subject) => [`The check already passed at the start, so it doesn't show that the change works: ${subject}`],
  uncommitted: (subject) => [
    `Tests had uncommitted changes before the goal began, which this report doesn't show: ${subject}`,
  ],
  uncompared: (subject) => [`The files couldn't be compared. ${subject}`],
  unseen: (subject) => [`Too large or unreadable to compare: ${subject}`],
  damaged: (subject) => [subject],
};

const OMISSIONS = {
  private: "It may hold secrets, so its content isn't shown.",
  binary: 'It is a binary file.',
  long: 'The diff is too long to show whole.',
};

const WITHOUT: Record<NonNullable<CriterionReport['without']>, { cell: Span; sentence: string }> = {
  fails: { cell: { toned: 'yes', tone: 'good' }, sentence: 'fail without the change.' },
  passes: { cell: { toned: 'no', tone: 'unsure' }, sentence: 'pass without the change too.' },
  unknown: { cell: { toned: 'unknown', tone: 'unsure' }, sentence: "couldn't be tried without the change." },
};

const say = (...line: Span[]): Part => ({ type: 'paragraph', line });
const aside = (...line: Span[]): Part => ({ type: 'paragraph', line, look: 'aside' });
const heading = (level: 1 | 2 | 3, ...line: Span[]): Part => ({ type: 'heading', level, line });
const toned = (word: string): Span => ({ toned: word, tone: TONES.get(word) });
const joined = (lines: Line[], separator: string): Span[] =>
  lines.flatMap((line, at) => (at ? [separator, ...line] : line));
const withCode = (phrase: string): Span[] => phrase.split(/`([^`]+)`/).map((code, at) => (at % 2 ? { code } : code));
const linesIn = (text: string) => text.trimEnd().split('\n').length;

function shown(type: 'output' | 'diff', text: string): Part {
  const isShort = linesIn(text) <= (type === 'diff' ? MAX_OPEN_DIFF_LINES : MAX_OPEN_LINES);
  const summary = `${type === 'diff' ? 'Diff' : 'Output'}, ${count(linesIn(text), 'line')}`;
  const isNarrow = type === 'diff' || text.length <= MAX_OPEN_LINES * 100;
  return isShort && isNarrow ? { type, text } : { type: 'fold', summary, parts: [{ type, text }] };
}

function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function layOut(report: Report): Part[] {
  return [
    ...verdict(report),
    ...alterations(report.altered),
    ...criteria(report.criteria),
    ...approvals(report),
    ...diffstat(report),
    heading(2, 'Evidence'),
    ...report.criteria.map((criterion): Part => ({ type: 'group', parts: evidenceFor(criterion, report) })),
    ...steps(report),
  ];
}

function verdict({ objective, proof, status, reason, source, remarks, nextAction }: Report): Part[] {
  const { project, branch, commit, isUncommitted, isChecked, at } = source;
  const place: Line[] = [
    project ? [{ code: project }] : [],
    branch ? [{ code: branch }] : [],
    commit
      ? [isChecked ? 'commit ' : 'began at ', { code: commit }, isUncommitted ? ' with uncommitted changes' : '']
      : [],
    [`${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`],
  ];
  return [
    heading(1, objective),
    say(
      { strong: `Proof: ${proof}`, tone: TONES.get(proof) },
      ` (${MEANINGS[proof]}). Status: `,
      { strong: status },
      reason ? `: ${LIMITS.get(reason) ?? reason.replace(/\.$/, '')}.` : '.',
    ),
    aside(
      ...joined(
        place.filter((line) => line.length > 0),
        ' · ',
      ),
    ),
    ...remarks.map(
      ({ kind, subject = '' }): Part => ({ type: 'paragraph', look: 'warning', line: REMARKS[kind](subject) }),
    ),
    ...(nextAction ? [say(`Next: ${nextAction}`)] : []),
  ];
}

function alterations(altered: readonly Altered[]): Part[] {
  if (altered.length === 0) return [];
  const what = ({ whys }: Altered) => withCode(whys.join('; '));
  const described = altered.slice(0, MAX_DESCRIBED).map((each, at): Part => {
    const { path, reasons, diff } = each;
    const reason = reasons.join(' ');
    const said = reason === altered[at - 1]?.reasons.join(' ') ? 'as above.' : reason;
    const why: Line = reason ? [{ strong: 'Reason:' }, ` ${said}`] : ['No reason was given.'];
    const parts: Part[] = [
      path === undefined ? say('Changed: ', ...what(each)) : say({ code: path }, ': ', ...what(each)),
      { type: 'paragraph', look: 'quote', line: why },
      ...(diff?.hunks ? [shown('diff', diff.hunks)] : []),
      ...(diff?.omitted ? [aside(OMISSIONS[diff.omitted])] : []),
    ];
    return { type: 'group', parts };
  });
  const rows = altered
    .slice(MAX_DESCRIBED)
    .map((each) => [[each.path ? { code: each.path } : ''], what(each), each.reasons]);
  const rest: Part[] = rows.length > 0 ? [{ type: 'table', header: ['File', 'Change', 'Reason'], rows }] : [];
  return [heading(2, 'Changed tests and checks'), ...described, ...rest];
}

/** A criterion from `--check` is named by its command, which reads badly as prose once it has a shell's signs. */
const titleOf = (text: string, check: TrackedCheck | undefined): Span =>
  check && nameOf(check) === text && /[^\w ./:-]/.test(text) ? { code: text } : text;

function criteria(all: readonly CriterionReport[]): Part[] {
  const header = ['Criterion', 'Proof'];
  if (all.some(({ outcomes }) => outcomes)) header.push('Before → after');
  if (all.some(({ without }) => without)) header.push('New tests fail without the change');
  const rows = all.map(({ text, check, proof, outcomes = [], without, amendments }): Line[] => [
    [titleOf(text, check), amendments.length > 0 ? ' (amended)' : ''],
    [toned(proof)],
    joined(
      outcomes.map((outcome) => [toned(outcome)]),
      ' → ',
    ),
    without ? [WITHOUT[without].cell] : [],
  ]);
  return [heading(2, 'Criteria'), { type: 'table', header, rows: rows.map((row) => row.slice(0, header.length)) }];
}

function diffstat({ diffstat }: Report): Part[] {
  if (!diffstat) return [];
  const { files, stats } = diffstat;
  const lines = ({ added, removed }: { added?: number | undefined; removed?: number | undefined }): Span[] =>
    added === undefined ? [] : [{ toned: `+${added}`, tone: 'good' }, ' ', { toned: `−${removed}`, tone: 'bad' }];
  const rows = stats.map((stat) => [[{ code: stat.path }], [stat.change], lines(stat)]);
  const table: Part = { type: 'table', header: ['File', 'Change', 'Lines'], rows, more: files - stats.length };
  return [
    heading(2, 'Files changed'),
    say(`${count(files, 'file')} since the goal began, `, ...lines(diffstat)),
    files > MAX_OPEN_FILES ? { type: 'fold', summary: 'Files', parts: [table] } : table,
  ];
}

function evidenceFor({ text, check, amendments, trial, without, evidence }: CriterionReport, report: Report): Part[] {
  const parts = [
    ...amendments.map(({ by, reason, replaced }): Part => {
      const was: Span[] = replaced ? [`It was “${replaced.text}”`] : [];
      if (replaced?.check)
        was.push(', with the check ', { code: replaced.check }, replaced.outcome ? `, which ${replaced.outcome}` : '');
      const line = [
        { strong: `${replaced ? 'Amended' : 'Added'} by the ${by}.` },
        ' ',
        ...was,
        replaced ? '. ' : '',
        `Reason: ${reason}`,
      ];
      return { type: 'paragraph', look: 'quote', line };
    }),
    ...(check ? describeCheck(check, report) : []),
  ];
  if (trial && without) {
    const tests = joined(
      trial.tests.slice(0, MAX_OPEN_FILES).map((code) => [{ code }]),
      ', ',
    );
    const more = trial.tests.length > MAX_OPEN_FILES ? ' and others' : '';
    parts.push(say('The tests added in ', ...tests, `${more} ${WITHOUT[without].sentence} ${trial.why ?? ''}`));
    if (without !== 'passes') parts.push(...folded('Output in the scratch folder', trial.output));
  }
  parts.push(...evidence.flatMap(describeEvidence));
  return [heading(3, titleOf(text, check)), ...(parts.length > 0 ? parts : [say('No evidence.')])];
}

const folded = (summary: string, text: string): Part[] =>
  text.trim() ? [{ type: 'fold', summary, parts: [{ type: 'output', text }] }] : [];

function describeCheck({ spec, version, baseline, result, failures }: TrackedCheck, { outdated }: Report): Part[] {
  const name: Span[] = 'script' in spec ? ['the Script ', { code: spec.name }] : [{ code: spec.command }];
  const ending = ({ problem, exitCode }: CheckRun): Span[] => {
    if (problem) return [`failed: it ${problem}`];
    if ('script' in spec) return ['passed'];
    const matched = spec.outputMatches === undefined ? [] : [' and output matching ', { code: spec.outputMatches }];
    return [`passed, with exit code ${exitCode}`, ...matched];
  };
  const parts: Part[] = [];
  if (result) {
    const { operationId, durationMs, output, tests } = result;
    const as = operationId ? [' as ', { code: operationId }] : [];
    const ran = tests ? `, ${count(tests.ran, 'test')}` : '';
    parts.push(
      say('Tiller ran ', ...name, ...as, ` (${duration(durationMs)}${ran}). It `, ...ending(result), `.${outdated}`),
    );
    if (output.trim()) parts.push(shown('output', output));
    if (operationId) parts.push({ type: 'pictures', operationId });
  } else {
    parts.push(say('Tiller runs ', ...name, ' when the goal is set to completed.'));
  }
  if (baseline) {
    const doubt = baseline.disturbed ? ' Files had changed, so that may not hold for the starting code.' : '';
    parts.push(say(version > 0 ? 'When it was set, it ' : 'At the start it ', ...ending(baseline), `.${doubt}`));
    if (baseline.problem) parts.push(...folded('Output at the start', baseline.output));
  }
  const earlier = failures.filter((failure) => failure.result !== result);
  const last = earlier.at(-1);
  if (last) {
    const runs = earlier.length === 1 ? 'An earlier run' : `${earlier.length} earlier runs`;
    const when = last.atStep === 0 ? '' : ` after step ${last.atStep}`;
    parts.push(say(`${runs} during the goal failed. The last one${when} ${last.result.problem}.`));
  }
  return parts;
}

function describeEvidence({ note, command, operation, problem = '' }: Evidence): Part[] {
  const parts = [say(`The agent noted: ${note}`)];
  if (command) {
    parts.push(say(`Command ${command.id} ${outcomeOf(command.exitCode)}. ${problem}`));
    parts.push(shown('output', `$ ${command.text}\n${command.output}`));
  }
  if (operation) {
    parts.push(say('Operation ', { code: operation.id }, ` was ${operation.status}. ${problem}`));
    parts.push(shown('output', `${operation.text}\n${operation.output}`), {
      type: 'pictures',
      operationId: operation.id,
    });
  }
  return parts;
}

function approvals({ allowed, approvals }: Report): Part[] {
  if (allowed.length + approvals.length === 0) return [];
  const rows = approvals.map(({ command, kind, approvedBy }): Line[] => [
    [{ code: command }],
    [kind],
    [{ toned: approvedBy, tone: approvedBy === 'person' ? 'good' : 'unsure' }],
  ]);
  const entries = joined(
    allowed.map((code) => [{ code }]),
    ', ',
  );
  return [
    heading(2, 'Approvals'),
    ...(allowed.length > 0 ? [say('The person allowed beforehand: ', ...entries, '.')] : []),
    ...(rows.length > 0 ? [{ type: 'table', header: ['Command', 'Risk', 'Approved by'], rows } satisfies Part] : []),
    ...(approvals.some(({ approvedBy }) => approvedBy === 'agent')
      ? [aside("An approval by the agent is its own word that the person agreed. Tiller couldn't ask them.")]
      : []),
  ];
}

function steps({ id, autonomy, steps, maxSteps, tookMs }: Report): Part[] {
  const rows = steps.map(({ step, input, exitCode }) => [[`${step}`], [{ code: input }], [`${exitCode ?? ''}`]]);
  const parts: Part[] = [
    aside(
      "Input that was sent with this goal's id. Work done by other means, such as an agent's own edits, isn't listed.",
    ),
    { type: 'table', header: ['#', 'Input', 'Exit code'], rows },
  ];
  return [
    ...(steps.length > 0 ? [{ type: 'fold', summary: count(steps.length, 'step'), parts } as const] : []),
    aside(`Goal ${id}, ${autonomy}, used ${steps.length} of ${maxSteps} steps in ${duration(tookMs)}.`),
  ];
}
