import { createHash } from 'node:crypto';
import { z } from 'zod';
import { sortedJson } from '../../../core/json.ts';

/** The version of the stored records. */
export const FORMAT = 1;

export const NAMESPACES = ['intent', 'script', 'response'] as const;

export type Namespace = (typeof NAMESPACES)[number];

const KINDS = [
  'checkpoint',
  'observation',
  'summary',
  'decision',
  'dispatch-marker',
  'action-receipt',
  'assertion',
  'result',
  'attachment',
  'response',
] as const;

export const recordSchema = z.object({
  schemaVersion: z.literal('aab.execution-evidence/v1'),
  evidenceId: z.string(),
  namespace: z.enum(NAMESPACES),
  operationId: z.string(),
  /** Counts from 1, with no gaps. */
  sequence: z.int(),
  revision: z.int(),
  kind: z.enum(KINDS),
  /** The name of the event. */
  type: z.string(),
  /** The operation's status once this had happened. */
  status: z.string().optional(),
  actionId: z.string().optional(),
  committedAtMs: z.number(),
  /** Small enough for a list of events. */
  facts: z.record(z.string(), z.unknown()),
  /** The bulk, which only an archive shows. */
  payload: z.unknown().optional(),
  checksum: z.string(),
});

export type EvidenceRecord = z.output<typeof recordSchema>;

export const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

/** The same for equal values, whatever order their keys came in. */
export const digestOf = (value: unknown) => sha256(sortedJson(value));

export const checksumOf = (record: object) => digestOf({ ...record, checksum: undefined, persisted: undefined });

export function seal(
  content: Omit<EvidenceRecord, 'schemaVersion' | 'evidenceId' | 'committedAtMs' | 'checksum'>,
): EvidenceRecord {
  const { namespace, kind, operationId, revision, sequence } = content;
  const record = {
    schemaVersion: 'aab.execution-evidence/v1' as const,
    evidenceId: `${namespace}:${kind}:${operationId}:${revision}:${sequence}`,
    committedAtMs: Date.now(),
    ...content,
  };
  return { ...record, checksum: checksumOf(record) };
}

/** The latest recording of each browser, which holds all that the earlier ones do. */
export const recordingsIn = (records: readonly EvidenceRecord[]) => [
  ...new Map(records.filter(({ type }) => type === 'recording').map((it) => [it.facts.sessionId, it])).values(),
];
