import { join } from 'node:path';
import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import type { Attachment } from '../../command/reply.ts';
import type { Caller } from '../../core/caller.ts';
import { Deadline } from '../../core/deadline.ts';
import { invalidArgument, messageOf } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { watchCheck } from '../targets/check-watch.ts';
import { askRunner, findPython, SYNTAX_CHECK_MS } from './code.ts';
import type { Operations } from './evidence/operations.ts';
import type { Intents } from './intent/intents.ts';
import type { Operation } from './operation.ts';
import type { ScriptRecord } from './script/record.ts';
import type { Scripts } from './script/scripts.ts';
import { freeze, frozenSpec, scriptSpec } from './script/spec.ts';

const SHOWN_LINES = 20;

/** Time for the Script's own timeout to end it first. */
const WIND_DOWN_MS = 60_000;

/** Scripts as goals' checks, and operations as their evidence. */
export class GoalWork {
  readonly watchCheck = watchCheck;

  constructor(private readonly services: { operations: Operations; intents: Intents; scripts: Scripts }) {}

  async fixScript(given: unknown, context: Pick<Caller, 'cwd' | 'env'>, field: string) {
    // Parsed under its name first, so that a refusal names the whole field.
    parseArguments(z.object({ [field]: scriptSpec }), { [field]: given });
    const fixed = freeze(scriptSpec.parse(given), context.cwd, field);
    const { code } = fixed;
    // A missing Python is the machine's lack, and no fault of the argument.
    if (code.language === 'python') findPython(context);
    // A check can't be changed afterwards, so one that could never pass is refused now.
    const runner = { language: code.language, caller: context, maxFrameBytes: 65_536 };
    await askRunner(runner, 'check', { code }, new Deadline(SYNTAX_CHECK_MS)).catch((error) => {
      throw invalidArgument(field, messageOf(error));
    });
    return { name: fixed.name, fixed };
  }

  async runScript(fixed: unknown, starter: Caller, signal: AbortSignal) {
    let run: ScriptRecord;
    let limitMs: number;
    try {
      const spec = frozenSpec.parse(fixed);
      limitMs = spec.policy.timeoutMs + WIND_DOWN_MS;
      run = this.services.scripts.start(spec, starter, { unattended: true });
    } catch (error) {
      return { problem: `could not start: ${messageOf(error)}`, output: '' };
    }
    await new Deadline(limitMs, signal).until(run.changed.subscribe, () => run.hasEnded).finally(() => run.cancel());
    return { problem: problemOf(run), output: assertionLines(run), operationId: run.id };
  }

  keep(cited: Operations['cited']): void {
    this.services.operations.cited = cited;
  }

  picturesOf(id: string): Attachment[] {
    const { operations, intents, scripts } = this.services;
    const isScript = operations.has('script', id);
    if (!isScript && !operations.has('intent', id)) return [];
    const { log } = isScript ? scripts.get(id) : intents.get(id);
    const pictures = log.records.filter(({ kind, type }) => kind === 'attachment' && type !== 'recording');
    // A picture is named by its hash, so one of an unchanged screen comes only once.
    const types = new Map(pictures.map(({ facts }) => [join(log.folder, String(facts.file)), String(facts.mimeType)]));
    return [...types].map(([path, mimeType]) => ({ type: 'image', mimeType, path }));
  }

  describe(id: string) {
    const { operations, intents, scripts } = this.services;
    if (operations.has('script', id)) {
      const script = scripts.get(id);
      return described(script, `Script ${script.start.name}`, assertionLines(script), script.assertions.failed);
    }
    if (!operations.has('intent', id)) return undefined;
    const intent = intents.get(id);
    const { page, activity } = isRecord(intent.summary) ? intent.summary : { page: undefined, activity: 'nothing' };
    const seen = [isRecord(page) && page.title, isRecord(page) && page.url, activity].filter(Boolean).join(' ');
    const conditions = isRecord(page) && page.conditions ? ` (conditions: ${page.conditions})` : '';
    const output = `${intent.state.actionSteps} actions. Last seen: ${seen || 'a screen with no name'}${conditions}`;
    return described(intent, `Intent: ${intent.start.goal}`, output);
  }
}

function described({ status, log }: Operation, text: string, output: string, failedAssertions = 0) {
  const hasSucceeded = status === 'completed' && failedAssertions === 0;
  return { text, status, output, startedAtMs: log.first.committedAtMs, hasSucceeded };
}

function problemOf({ status, ending, assertions: { passed, failed, inconclusive } }: ScriptRecord): string | null {
  if (status !== 'completed')
    return `ended as ${status}${ending.error ? `: ${ending.message ?? ending.error}` : ''}`.replace(/\.$/, '');
  if (failed + inconclusive > 0) return `had ${failed} failed and ${inconclusive} inconclusive assertions`;
  return passed > 0 ? null : 'made no assertion, and so proved nothing';
}

function assertionLines({ log }: ScriptRecord): string {
  const assertions = log.records.filter(({ kind }) => kind === 'assertion').map(({ facts }) => facts);
  const lines = assertions
    .sort((a, b) => Number(a.verdict === 'passed') - Number(b.verdict === 'passed'))
    .map(
      ({ verdict, name, scope, reason }) =>
        `${verdict}: ${name}${scope === 'code' ? ' (code only)' : ''}${reason ? ` (${reason})` : ''}`,
    );
  const more = lines.length > SHOWN_LINES ? [`and ${lines.length - SHOWN_LINES} more`] : [];
  return [...lines.slice(0, SHOWN_LINES), ...more].join('\n');
}
