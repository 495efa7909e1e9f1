import { maskSecrets } from '../core/redaction/index.ts';
import type { Check, CheckResult } from './entries.ts';
import type { Goal } from './goal.ts';
import { criteriaOf, damageOf, outcomeOf, type Proof, staleness, weakestProof } from './proof.ts';

const MEANINGS: Record<Proof, string> = {
  verified: 'Tiller ran the check, and it passed',
  altered: 'the check passed, but what it rests on was changed',
  observed: 'the agent pointed to work that really ran; Tiller did not judge it',
  claimed: "the agent's word alone",
  none: 'no evidence',
  refuted: 'Tiller ran the check, and it failed',
};

const LIMITS: Record<string, string> = { max_steps: 'it ran out of steps', timeout: 'it ran out of time' };

/** What was asked, proven and done, as Markdown for a pull request. Whatever a caller or a program wrote stays text. */
export function goalReport(goal: Goal): string {
  const { objective, autonomy, maxSteps, at } = goal.start;
  const criteria = criteriaOf(goal);
  const proof = weakestProof(criteria);
  const reason =
    goal.end?.reason && `: ${Object.hasOwn(LIMITS, goal.end.reason) ? LIMITS[goal.end.reason] : text(goal.end.reason)}`;
  const took = duration((goal.end?.at ?? Date.now()) - at);
  const steps = goal.steps.map(({ input, result }, index) => [
    `${index + 1}`,
    code(input),
    `${result?.exitCode ?? ''}`,
  ]);
  const proofs = criteria.map((criterion) => [text(criterion.text), criterion.proof]);
  const sections = [
    `## ${text(objective)}`,
    `**Proof: ${proof}** (${MEANINGS[proof]}). Status: **${goal.status}**${reason || ''}.`,
    `Goal ${goal.id}, ${autonomy}, used ${goal.steps.length} of ${maxSteps} steps in ${took}.`,
    damageOf(goal),
    !goal.end && goal.nextAction && `Next: ${text(goal.nextAction)}`,
    '### Criteria',
    table(['Criterion', 'Proof'], proofs),
    '### Evidence',
    ...criteria.flatMap((criterion, index) => [`**${text(criterion.text)}**`, ...evidenceFor(goal, index)]),
    '### Steps',
    "Input that was sent with this goal's id. Work done by other means, such as an agent's own edits, isn't listed.",
    steps.length > 0 ? table(['#', 'Input', 'Exit code'], steps) : 'None.',
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

function evidenceFor(goal: Goal, index: number): string[] {
  const { check: tracked, evidence = [] } = goal.criteria[index] ?? {};
  const { spec: check, result, failures = [] } = tracked ?? {};
  const parts = check ? describeCheck(goal, check, result) : [];
  const earlier = failures.filter((it) => it.result !== result);
  const last = earlier.at(-1);
  if (last) {
    const times = earlier.length === 1 ? 'once,' : `${earlier.length} times, last`;
    const when = last.atStep === 0 ? 'before the first step' : `after step ${last.atStep}`;
    parts.push(`It had failed ${times} ${when}: it ${text(last.result.problem ?? '')}.`);
  }
  for (const { note, command, operation } of evidence) {
    parts.push(`The agent noted: ${text(note)}`);
    if (command)
      parts.push(
        `Command ${command.id} ${outcomeOf(command.exitCode)}.`,
        block(`$ ${command.text}\n${command.output}`),
      );
    if (!operation) continue;
    parts.push(`Operation ${code(operation.id)} was ${operation.status}.`);
    parts.push(block(`${operation.text}\n${operation.output}`));
  }
  return parts.length > 0 ? parts : ['No evidence.'];
}

function describeCheck(goal: Goal, check: Check, result: CheckResult | undefined): string[] {
  if (!result) {
    if ('script' in check) return [`The Script ${code(check.name)} has not been run.`];
    return ['This check has not been run.', block(`$ ${check.command}`)];
  }
  const { problem, exitCode, output, durationMs, operationId = '' } = result;
  const ran = (what: string, passed: string) =>
    `Tiller ran ${what} (${duration(durationMs)}). It ${problem ? `failed: it ${text(problem)}` : passed}.${staleness(goal)}`;
  if ('script' in check)
    return [ran(`the Script ${code(check.name)} as ${code(operationId)}`, 'passed'), output && block(output)];
  const matched = check.outputMatches === undefined ? '' : ` and output matching ${code(check.outputMatches)}`;
  const passed = `passed, with exit code ${exitCode}${matched}`;
  return [ran('this in a fresh shell', passed), block(`$ ${check.command}\n${output}`)];
}

const oneLine = (content: string) =>
  content
    .replace(/\s*\n\s*/g, ' ⏎ ')
    .replace(/\p{Cc}/gu, ' ')
    .trim();

function text(content: string): string {
  return oneLine(maskSecrets(content)).replace(/[\\`*_[\]<>&~#$!@]/g, '\\$&');
}

function fenceFor(content: string, least: number): string {
  return '`'.repeat((content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function code(given: string): string {
  const content = maskSecrets(given);
  const fence = fenceFor(content, 1);
  return fence.length > 1 ? `${fence} ${oneLine(content)} ${fence}` : `\`${oneLine(content) || ' '}\``;
}

function block(content: string): string {
  const body = maskSecrets(content)
    .replace(/[^\P{Cc}\t\n]/gu, ' ')
    .trimEnd();
  const fence = fenceFor(body, 3);
  return `${fence}text\n${body}\n${fence}`;
}

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
