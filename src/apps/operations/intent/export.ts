// Turns an Intent's actions into a Script that needs no model.
import { z } from 'zod';
import type { Code } from '../../../core/code.ts';
import { type JsonObject, pick } from '../../../core/json.ts';
import { REDACTED } from '../../../core/redaction/index.ts';
import type { ActionStep } from '../../model/actions.ts';
import { providerOf, type Target } from '../../model/target.ts';
import { shorten } from '../../model/text.ts';
import type { Receipt } from '../../targets/target-handle.ts';
import { DEFAULT_PERMISSIONS } from '../script/spec.ts';
import { secretOf } from './decision.ts';
import { ExportedValues } from './export-values.ts';
import { DEVICE_WRITERS, Expression, PAGE_WRITERS, type ScriptLine } from './languages.ts';
import type { IntentRecord } from './record.ts';

const MAX_EXPECTATIONS = 5;

/** Times, dates and serial numbers are different in the next run. */
const VOLATILE = /\d{3,}|\d[:/.-]\d|\b(ago|now)\b|[0-9a-f]{8}|…$/i;

const texts = z.array(z.object({ text: z.string().optional(), label: z.string().optional() })).default([]);

const summarySchema = z.object({
  page: z.object({
    url: z.string().optional(),
    viewport: z.object({ width: z.number(), height: z.number() }).optional(),
  }),
  nodes: texts,
  changes: z.object({ navigated: z.boolean().optional(), appeared: texts, changed: texts }).optional(),
});

type Summary = z.output<typeof summarySchema>;

const replaySchema = z.object({
  command: z.string(),
  args: z.record(z.string(), z.unknown()),
  targetId: z.string().optional(),
  openedTabs: z.array(z.string()).optional(),
  /** On a device: how the step's app or provider differs from the Intent's target. */
  view: z.record(z.string(), z.unknown()).optional(),
});

type Replay = z.output<typeof replaySchema>;

/** The actions that have a command of their own. Any other is done with `act`. */
const WEB_COMMANDS: Partial<Record<ActionStep['action'], string>> = {
  ...{ tap: 'web-click', inputText: 'web-input', pressKey: 'web-key', select: 'web-select', hover: 'web-hover' },
  ...{ drag: 'web-drag', upload: 'web-upload', download: 'web-download', scroll: 'web-scroll', dialog: 'web-dialog' },
  ...{ navigate: 'web-navigate', wait: 'web-wait', evaluate: 'web-eval' },
};

/** Only a phone's single commands have these, and nothing says what was at the point. */
const AT_A_POINT = ['tapAt', 'swipeAt', 'typeAt'];

export const launchReplay = ({ platform }: Target): Replay => ({
  command: platform === 'ios' ? 'ios-launch-app' : 'launch-app',
  args: {},
});

function viewDifference(home: Target, seen: object): Replay['view'] {
  const own: Record<string, unknown> = { ...home, provider: providerOf(home) };
  const differing = Object.entries(pick(seen, ['provider', 'packageName', 'bundleId'])).filter(
    ([name, value]) => value !== own[name],
  );
  return differing.length > 0 ? Object.fromEntries(differing) : undefined;
}

/** The single command that does a step again, in a later run whose references are other ones. */
export function replayOf(step: ActionStep, receipt: Receipt, target: Target, home: Target): Replay {
  // A replay that wrote the baseline again would always pass.
  const { action, ...given } =
    step.action === 'saveBaseline' ? { ...step, action: 'expectScreenshot' as const, baseline: step.outFile } : step;
  const secret = receipt.secret === true ? secretOf(step) : undefined;
  // A second run would find the first one's file in its way.
  const own = {
    ...given,
    ...(receipt.ok && receipt.stable),
    ...(secret && { [secret.field]: REDACTED }),
    outFile: undefined,
  };
  if (target.platform !== 'web') {
    const view = viewDifference(home, target);
    return action === 'wait'
      ? { command: 'wait-for', args: own, view }
      : { command: 'act', args: { action, ...own }, view };
  }
  const openedTabs = replaySchema.shape.openedTabs.parse(receipt.ok ? receipt.result?.openedTabs : undefined);
  const where = { targetId: target.targetId, openedTabs };
  if (['back', 'forward', 'reload'].includes(action))
    return { command: 'web-navigate', args: { history: action }, ...where };
  const command = WEB_COMMANDS[action];
  return command ? { command, args: own, ...where } : { command: 'act', args: { action, ...own }, ...where };
}

export function exportScript({ log, start }: IntentRecord, language: Code['language'], folder: string) {
  const records = log.read();
  const summaries = records.flatMap(
    ({ kind, payload }) => (kind === 'summary' && summarySchema.safeParse(payload).data) || [],
  );
  const { target } = start;
  const firstTab = target.platform === 'web' ? target.targetId : undefined;
  const openedTabs: string[] = [];
  const exported = new ExportedValues(folder);
  const warnings: string[] = [];
  const lines: ScriptLine[] = [];
  const tabOf = (id: unknown) => {
    if (id === firstTab) return undefined;
    return openedTabs.includes(String(id)) ? new Expression('tab', openedTabs.indexOf(String(id))) : id;
  };

  const leaveOut = (note: string) => {
    warnings.push(note);
    lines.push({ comment: note });
  };
  if (start.continues) leaveOut(`This is partial: the earlier actions went to ${start.continues}, until it was full.`);

  let opensPage = false;
  let opensAsDevice = false;
  let evaluates = false;
  let compares = false;

  for (const { kind, facts, payload, actionId, revision } of records) {
    const replay = kind === 'action-receipt' ? replaySchema.safeParse(payload).data : undefined;
    if (!replay) continue;
    const { command, args, targetId, view } = replay;
    if (!facts.ok || AT_A_POINT.includes(String(args.action))) {
      const failure = facts.ambiguous ? 'had an unknown outcome' : `failed with ${facts.error}`;
      leaveOut(`Left out: ${command} (${actionId}), which ${facts.ok ? 'named a point and no element' : failure}.`);
      continue;
    }
    if (/"nodeRef":/.test(JSON.stringify(args)))
      warnings.push(`${command} (${actionId}) still has a nodeRef, which no later run knows. Give it a selector.`);
    if (JSON.stringify([args.selector, args.to]).includes(REDACTED))
      warnings.push(`The selector of ${command} (${actionId}) held a secret, which was taken out. Give it another.`);
    const fields: JsonObject = { ...exported.ofStep(args), targetId: tabOf(targetId) };
    lines.push(...exported.takeNotes());
    compares ||= args.action === 'expectScreenshot';
    evaluates ||= command === 'web-eval' || args.action === 'evaluate';
    if (target.platform !== 'web') {
      const values = [fields, ...(view ? [view] : [])];
      lines.push(command === 'act' ? { call: 'act', values } : { call: 'call', values: [command, ...values] });
      continue;
    }
    // A passive Intent begins on a blank tab, before its first observation.
    if (revision === 0 && command === 'web-navigate') {
      fields.url = new Expression('input', 'url', fields.url);
      opensPage = true;
    }
    opensAsDevice ||= revision === 0 && args.action === 'emulate' && Boolean(args.device);
    // A wait is its own wait, and a file input is usually hidden.
    const waitsFirst = 'selector' in args && command !== 'web-wait' && command !== 'web-upload';
    const { targetId: tab, ...action } = fields;
    const values = [command, command === 'act' ? { action, targetId: tab } : fields];
    lines.push({ call: waitsFirst ? 'act' : 'call', values });
    openedTabs.push(...(replay.openedTabs ?? []));
  }
  const last = records.findLast(({ actionId }) => actionId);
  if (last?.kind === 'dispatch-marker')
    warnings.push(`Left out: ${last.facts.action} (${last.actionId}), which has no receipt.`);
  if (records.some(({ type, facts }) => type === 'terminal' && facts.full))
    leaveOut('This is partial: the Intent was full here, and later actions are not in it.');
  const stepCount = lines.filter((line) => 'call' in line).length;
  const { provider, observationTarget } = records.findLast(({ type }) => type === 'observing')?.facts ?? {};
  const lastTab = tabOf(z.object({ targetId: z.string() }).safeParse(observationTarget).data?.targetId ?? firstTab);
  const where =
    target.platform === 'web'
      ? lastTab && { targetId: lastTab }
      : viewDifference(target, { provider, ...Object(observationTarget) });
  const expected = expectedTexts(summaries, target.platform !== 'web');
  for (const text of expected) lines.push({ call: 'expect', values: where ? [text, where] : [text] });
  if (expected.length === 0 && !compares)
    warnings.push('It asserts nothing, because no text came of its actions. Add what proves the goal.');

  const { url = 'about:blank', viewport: size } = summaries[0]?.page ?? {};
  // A device's size is not the window's, which shows again when the emulation ends.
  const viewport = opensAsDevice ? undefined : size;
  const firstUrl = () => (opensPage ? 'about:blank' : new Expression('input', 'url', exported.orInput(url, 'url')));
  const permissions = evaluates ? [...DEFAULT_PERMISSIONS, 'app.test'] : undefined;
  const goal = shorten(start.goal.replace(/[\s\p{Cc}\u2028\u2029]+/gu, ' '), 200);
  // These ids last no longer than the app's process.
  const lasting = { ...target, webViewId: undefined, wdaSessionId: undefined, vmServiceUrl: undefined };
  const source =
    target.platform === 'web'
      ? PAGE_WRITERS[language]({ goal, url: firstUrl(), viewport, lines })
      : DEVICE_WRITERS[language]({ goal, target: lasting, lines });
  return {
    language,
    source,
    script: {
      schemaVersion: 'aab.code-script/v1',
      language,
      name: shorten(goal, 80),
      source,
      permissions,
      cwd: exported.cwd,
    },
    stepCount,
    requiredInputs: exported.inputs,
    warnings: warnings.length > 0 ? warnings.map((message) => ({ code: 'export_incomplete', message })) : undefined,
  };
}

/** Texts that the actions brought about and that were still there at the end, the latest first. Flutter has only labels. */
function expectedTexts(summaries: Summary[], withLabels: boolean): string[] {
  const textsOf = (nodes: Summary['nodes'] = []) =>
    nodes.flatMap(({ text, label }) => text ?? (withLabels ? label : undefined) ?? []);
  const atEnd = new Set(textsOf(summaries.findLast(({ changes }) => changes)?.nodes));
  const atStart = new Set(textsOf(summaries[0]?.nodes));
  const brought = summaries
    .slice(1)
    .reverse()
    .flatMap(({ changes, nodes }) =>
      changes?.navigated ? textsOf(nodes) : [...textsOf(changes?.changed), ...textsOf(changes?.appeared)],
    );
  const lasting = brought.filter(
    (text) =>
      atEnd.has(text) && !atStart.has(text) && text.length <= 100 && !VOLATILE.test(text) && !text.includes(REDACTED),
  );
  return [...new Set(lasting)].slice(0, MAX_EXPECTATIONS);
}
