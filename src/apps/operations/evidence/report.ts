import { type Html, html } from '../../../core/html.ts';
import { isRecord } from '../../../core/json.ts';
import { page } from '../../../core/page.ts';
import { shorten } from '../../model/text.ts';
import { type Mark, player } from './player.ts';
import { type EvidenceRecord, recordingsIn } from './record.ts';
import style from './report.css';

const MAX_DETAIL_LENGTH = 6000;

const TONES = { good: ['completed', 'passed', 'done'], bad: ['failed', 'refused', 'timeout'] };

const NOTES: Record<string, string> = {
  intent: 'The status is what the agent declared. The steps below are what Tiller did and saw.',
  script: 'The status says that the code ran to its end, and the assertions say what it found.',
  response: 'One reply, as it was before any extraction.',
};

interface Item {
  atMs: number;
  parts: unknown[];
}

const fieldsOf = (value: unknown) => (isRecord(value) ? value : {});

function badge(word: unknown, text = word): Html {
  const [tone = 'unsure'] = Object.entries(TONES).find(([, words]) => words.includes(String(word))) ?? [];
  return html`<span class="badge ${tone}">${text}</span>`;
}

const faint = (text: unknown) => html`<p class="faint">${text}</p>`;

const details = (title: string, content: unknown) => {
  const text = typeof content === 'string' ? content : JSON.stringify(content, null, 2);
  return text && html`<details><summary>${title}</summary><pre>${shorten(text, MAX_DETAIL_LENGTH)}</pre></details>`;
};

function nodeLine(node: unknown): string {
  const { role, text, label, value, checked, row } = fieldsOf(node);
  const state = [
    value && `= ${value}`,
    checked !== undefined && (checked ? 'checked' : 'unchecked'),
    row && `in “${row}”`,
  ];
  return [role !== 'text' && role, (label ?? text) && `“${label ?? text}”`, ...state].filter(Boolean).join(' ');
}

function screenParts(summary: unknown): unknown[] {
  const { nodes, changes, dialog, problems } = fieldsOf(summary);
  const listed = Object.entries(fieldsOf(changes)).flatMap(([kind, list]) =>
    Array.isArray(list) ? faint(`${kind}: ${list.map(nodeLine).join(', ')}`) : [],
  );
  return [
    dialog && faint(['A dialog opened: ', fieldsOf(dialog).message]),
    listed,
    problemParts(problems),
    Array.isArray(nodes) && details('What was on screen', nodes.map(nodeLine).join('\n')),
  ];
}

function receiptPart({ facts, payload }: EvidenceRecord): Html {
  const { ok, ambiguous, dispatched, element, error, message } = facts;
  const word = ambiguous ? 'outcome unknown' : ok ? 'done' : dispatched ? 'failed' : 'refused';
  const { typed = fieldsOf(fieldsOf(payload).args).value } = fieldsOf(payload);
  const { value: _, ...named } = fieldsOf(element);
  return html`<p>${badge(word)}${element ? nodeLine(named) : ''}${typed !== undefined && html` ← <code>${typed}</code>`}${!ok && html` <code>${error}</code> ${message}`}</p>${problemParts(facts.problems)}`;
}

function problemParts(problems: unknown): Html[] {
  return Object.entries({ consoleErrors: 'Console errors', failedRequests: 'Failed requests' }).flatMap(
    ([kind, title]) => {
      const { count, first } = fieldsOf(fieldsOf(problems)[kind]);
      return Array.isArray(first) ? html`<p class="bad">${title} (${count}): ${first.join(' · ')}</p>` : [];
    },
  );
}

function callTitle(name: unknown, args: unknown): Html {
  const { action: _a, platform: _p, sessionId: _s, runtimeEpoch: _r, targetId, ...rest } = fieldsOf(args);
  const shown = Object.entries({ ...rest, ...(targetId !== 'main' && { targetId }) }).filter(
    ([, value]) => value !== undefined,
  );
  return html`<p><b>${name}</b> ${shown.length > 0 && html`<code>${shorten(JSON.stringify(Object.fromEntries(shown)), 400)}</code>`}</p>`;
}

/** What a record adds to the page: a new entry, more for the entry that it belongs to, or nothing. */
function partsOf(record: EvidenceRecord, pictures: ReadonlyMap<string, Buffer>) {
  const { kind, type, facts, payload } = record;
  const entry = (...parts: unknown[]) => ({ isNew: true, parts });
  const more = (...parts: unknown[]) => ({ isNew: false, parts });
  const reason = facts.reason && faint(facts.reason);
  if (type === 'recording') return undefined;
  if (kind === 'attachment') {
    const bytes = pictures.get(String(facts.file));
    const format = String(facts.file).endsWith('.png') ? 'png' : 'jpeg';
    const caption = facts.caption && faint(facts.caption);
    return (
      bytes && more(caption, html`<img alt="Screenshot" src="data:image/${format};base64,${bytes.toString('base64')}">`)
    );
  }
  if (kind === 'action-receipt') return more(receiptPart(record));
  if (kind === 'summary') return more(screenParts(payload));
  if (kind === 'assertion')
    return entry(
      html`<p>${badge(facts.verdict)}<b>${facts.name}</b> <span class="faint">${facts.scope === 'code' ? 'code assertion' : 'assertion'}</span></p>`,
      reason,
    );
  if (kind === 'result' || kind === 'response')
    return entry(
      html`<p><b>Result</b></p><pre>${shorten(JSON.stringify(payload ?? null, null, 2), MAX_DETAIL_LENGTH)}</pre>`,
    );
  switch (type) {
    case 'intent_started':
    case 'script_started':
      return entry(html`<p><b>Started</b></p>`, details('Source', fieldsOf(payload).source));
    case 'observing':
      return more(html`<p class="faint">Revision ${record.revision}: ${facts.title} · ${facts.url}</p>`);
    case 'observation_failed':
      return more(html`<p>${badge('failed')}No observation: ${fieldsOf(facts.response).message}</p>`);
    case 'decision_committed':
      return entry(callTitle(fieldsOf(facts.action).action, facts.action), reason);
    case 'terminal_decision':
      return entry(html`<p><b>The agent decided: ${facts.agentDecision}</b></p>`, reason);
    case 'call_started':
      return entry(callTitle(facts.command, payload));
    case 'call_completed':
      return more(fieldsOf(payload).summary ? screenParts(fieldsOf(payload).summary) : details('Result', payload));
    case 'call_failed':
      return more(html`<p class="bad">${facts.message}</p>`);
    case 'action_dispatching':
    case 'agent_called':
      return undefined;
    default: {
      const words = [facts.name, facts.stage, facts.error, facts.message].filter(Boolean).join(': ');
      const title =
        type === 'terminal'
          ? `Ended as ${record.status}`
          : type.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase());
      return entry(html`<p><b>${title}</b> ${words}</p>`, details('Details', payload));
    }
  }
}

/** The actions and the assertions, for a recording. What was typed is left to the list of steps. */
function marksOf(records: readonly EvidenceRecord[]): Mark[] {
  const receipts = new Map(
    records.filter(({ kind }) => kind === 'action-receipt').map((it) => [it.actionId, it.facts]),
  );
  return records.flatMap(({ kind, facts, payload, actionId, committedAtMs: atMs }) => {
    if (kind === 'assertion')
      return { atMs, text: `${facts.verdict}: ${facts.name}`, isBad: facts.verdict !== 'passed' };
    if (kind !== 'dispatch-marker') return [];
    const { ok, element, error } = receipts.get(actionId) ?? {};
    const name = facts.action ?? fieldsOf(fieldsOf(payload).action).action ?? facts.command;
    const words = [
      name,
      nodeLine({ ...fieldsOf(element), value: undefined, checked: undefined }),
      error && `(${error})`,
    ];
    return { atMs, text: shorten(words.filter(Boolean).join(' '), 120), isBad: ok === false };
  });
}

/** One page, with no script and no outside file, that shows a person what was done. */
export function report(records: readonly EvidenceRecord[], pictures: ReadonlyMap<string, Buffer>): string {
  const [first] = records;
  const startedAt = first?.committedAtMs ?? 0;
  const items: Item[] = [];
  const byCall = new Map<unknown, Item>();
  for (const record of records) {
    const { isNew, parts } = partsOf(record, pictures) ?? {};
    if (!parts) continue;
    if (isNew) items.push({ atMs: record.committedAtMs - startedAt, parts: [] });
    // A Script's calls may overlap.
    const item = (!isNew && byCall.get(record.facts.callId)) || items.at(-1);
    if (item && record.facts.callId) byCall.set(record.facts.callId, item);
    item?.parts.push(parts);
  }
  const count = (test: (record: EvidenceRecord) => boolean) => records.filter(test).length;
  const verdicts = ['passed', 'failed', 'inconclusive'].flatMap((verdict) => {
    const total = count(({ kind, facts }) => kind === 'assertion' && facts.verdict === verdict);
    return total > 0 ? badge(verdict, `${total} ${verdict}`) : [];
  });
  const title = first?.facts.goal ?? first?.facts.name ?? first?.facts.command;
  const status = records.findLast((record) => record.status)?.status;
  const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
  const players = recordingsIn(records).map((recording) => {
    const video = pictures.get(String(recording.facts.file));
    return video && player(recording, video, marksOf(records));
  });
  const body = html`<p class="faint">${first?.namespace} ${first?.operationId} · ${new Date(startedAt).toISOString().replace('T', ' ').slice(0, 19)} UTC</p>
<h1>${title}</h1>
<p>${status && badge(status)}${verdicts}<span class="faint">${count(({ kind }) => kind === 'dispatch-marker')} actions in ${seconds((records.at(-1)?.committedAtMs ?? 0) - startedAt)}</span></p>
<p class="faint">${NOTES[first?.namespace ?? '']}</p>
${players}<ol>
${items.map(({ atMs, parts }) => html`<li><time>${seconds(atMs)}</time><div>${parts}</div></li>\n`)}</ol>
<p class="faint">Made from records.json. <code>tiller app evidence --operation verify</code> checks this folder against the hash of its manifest.</p>`;
  return page(title, style, body);
}
