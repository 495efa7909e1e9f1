import { sortedJson } from '../../../core/json.ts';
import type { EvidenceRecord } from './record.ts';

export const MANIFEST = 'manifest.json';
export const RECORDS = 'records.json';
export const REPORT = 'report.html';

/** The second has the pictures as files too. */
export const ARCHIVE_SCHEMAS = ['aab.evidence-archive/v1', 'aab.evidence-archive/v2'] as const;

/** What a manifest says about its records. Verification works it out again, and compares. */
export function analyse(records: readonly EvidenceRecord[], payloadFiles: readonly string[] | undefined) {
  const counts: Record<string, number> = {};
  for (const { kind } of records) counts[kind] = (counts[kind] ?? 0) + 1;
  const targets = new Map(
    records.flatMap(({ facts }) => (facts.target ? [[sortedJson(facts.target), facts.target]] : [])),
  );
  const actionsOf = (wanted: string) => records.flatMap(({ kind, actionId }) => (kind === wanted && actionId) || []);
  const answered = new Set(actionsOf('action-receipt'));
  const pictures = [
    ...new Set(records.flatMap(({ kind, facts }) => (kind === 'attachment' ? String(facts.file) : []))),
  ];
  const missingReferences = [
    ...actionsOf('dispatch-marker')
      .filter((id) => !answered.has(id))
      .map((id) => `receipt of ${id}`),
    ...(payloadFiles ? pictures.filter((file) => !payloadFiles.includes(file)) : []),
  ];
  return {
    recordCount: records.length,
    firstGlobalSeq: records[0]?.sequence ?? 0,
    lastGlobalSeq: records.at(-1)?.sequence ?? 0,
    counts,
    targets: [...targets.values()].map((value) => ({ role: 'execution', value })),
    coverage: {
      scope: 'retained-host-records',
      priorHistoryComplete: 'unknown',
      referenceClosure: missingReferences.length > 0 ? 'partial' : 'complete',
      missingReferences,
      externalPayloads: payloadFiles ? 'included' : 'not-included',
      externalReferences: payloadFiles ? [] : pictures,
      executionStatus: 'not-inferred',
      businessVerdict: 'not-evaluated',
      exclusions: records[0]?.namespace === 'response' ? [] : ['passwords, tokens and keys in text'],
    },
  };
}
