import { presentTable } from '../../command/present.ts';
import { NAMES } from './clients.ts';
import type { Outcome } from './every-client.ts';
import type { SetupReport } from './index.ts';

const VERBS = {
  created: ['Created', 'Would create'],
  changed: ['Changed', 'Would change'],
  deleted: ['Deleted', 'Would delete'],
  unchanged: ['No change to', 'No change to'],
} as const;

const verbOf = (change: keyof typeof VERBS, { dry_run }: SetupReport) => VERBS[change][dry_run ? 1 : 0];

export const DRY_RUN = 'This was a dry run, and nothing was written.';

export const paragraph = (sentences: readonly string[]) => (sentences.length > 0 ? `\n${sentences.join('\n')}\n` : '');

/** One client, with every entry. */
export function presentSetup(report: SetupReport): string {
  const files = report.files.map(({ path, change, entries, updated }) => {
    const rows = [
      ...updated.map(({ at, command }) => [`  ~ ${at}`, command]),
      ...entries.map(({ at, command }) => [`  ${report.remove ? '-' : '+'} ${at}`, command]),
    ];
    return `${verbOf(change, report)} ${path}\n${presentTable(rows)}`;
  });
  const skills = report.skills.map(({ path, change }) => `${verbOf(change, report)} ${path}\n`);
  return [...files, ...skills].join('') + paragraph([...report.notes, ...(report.dry_run ? [DRY_RUN] : [])]);
}

function summaryOf(entries: readonly { at: string }[]): string {
  const hooks = entries.filter(({ at }) => at.startsWith('hooks.')).length;
  const others = entries.filter(({ at }) => !at.startsWith('hooks.'));
  const names = others.map(({ at }) =>
    at.endsWith('.tiller') ? 'MCP server' : at.replace('statusLine', 'status line'),
  );
  return [...names, ...(hooks > 0 ? [`${hooks} hook${hooks > 1 ? 's' : ''}`] : [])].join(', ');
}

/** Several clients, with a line for each file that changes. */
export function presentOutcomes(outcomes: readonly Outcome[]): string {
  const rowsOf = (outcome: Outcome) => {
    if (!outcome.ok) return [[`  ${outcome.message}`]];
    const changes = [
      ...outcome.files.map((file) => ({ ...file, what: summaryOf([...file.updated, ...file.entries]) })),
      ...outcome.skills.map((skill) => ({ ...skill, what: 'skill' })),
    ].filter(({ change }) => change !== 'unchanged');
    const rows = changes.map(({ change, path, what }) => [`  ${verbOf(change, outcome)}`, path, what]);
    return rows.length > 0 ? rows : [['  Nothing to change']];
  };
  return outcomes.map((outcome) => `${NAMES[outcome.client]}\n${presentTable(rowsOf(outcome))}`).join('');
}
