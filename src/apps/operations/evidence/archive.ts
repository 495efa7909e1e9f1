import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../../core/errors.ts';
import { ifPresent } from '../../../core/files.ts';
import { sortedJson } from '../../../core/json.ts';
import { makeNewFolder } from './operations.ts';
import { checksumOf, type EvidenceRecord, type Namespace, sha256 } from './record.ts';
import { report } from './report.ts';

export const MANIFEST = 'manifest.json';
const REPORT = 'report.html';

/** The second has the pictures as files too. */
export const ARCHIVE_SCHEMAS = ['aab.evidence-archive/v1', 'aab.evidence-archive/v2'] as const;

/** What a manifest says about its records. Verification works it out again, and compares. */
export function analyse(records: readonly EvidenceRecord[], payloads: readonly { path: string }[] | undefined) {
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
    ...pictures.filter((file) => payloads?.every(({ path }) => path !== file)),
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
      externalPayloads: payloads ? 'included' : 'not-included',
      externalReferences: payloads ? [] : pictures,
      executionStatus: 'not-inferred',
      businessVerdict: 'not-evaluated',
      exclusions: records[0]?.namespace === 'response' ? [] : ['passwords, tokens and keys in text'],
    },
  };
}

interface ArchiveRequest {
  namespace: Namespace;
  operationId: string;
  records: EvidenceRecord[];
  /** Where the records' pictures are. */
  folder: string | undefined;
  outputDir: string;
  includeRecordedPayloads: boolean;
}

/** Writes an archive that can be checked anywhere. The manifest comes last, so one that has it is whole. */
export function exportArchive(request: ArchiveRequest, cwd: string) {
  const { namespace, operationId, records, folder, outputDir, includeRecordedPayloads: withPayloads } = request;
  const broken = records.findIndex(
    (record, index) => record.sequence !== index + 1 || checksumOf(record) !== record.checksum,
  );
  if (broken >= 0) {
    const message = `Record ${broken + 1} of ${operationId} is missing or was changed on disk, so no archive was made.`;
    throw new TillerError('evidence_gap', message);
  }
  const pictures = new Map<string, Buffer>();
  for (const { facts } of records.filter(({ kind }) => kind === 'attachment')) {
    const bytes = folder === undefined ? undefined : ifPresent(() => readFileSync(join(folder, String(facts.file))));
    if (bytes && sha256(bytes) === facts.sha256) pictures.set(String(facts.file), bytes);
  }

  const archiveDir = makeNewFolder(cwd, outputDir, 'outputDir');
  const write = (path: string, content: string | Buffer) => {
    writeFileSync(join(archiveDir, path), content);
    return { path, bytes: Buffer.byteLength(content), sha256: sha256(content) };
  };
  try {
    const targetKey = `evidence:${namespace}:${operationId}`;
    const rows = records.map((record) => ({
      globalSeq: record.sequence,
      targetKey,
      runtimeEpoch: operationId,
      actionId: record.evidenceId,
      payload: { ...record, persisted: true },
    }));
    const payloads = withPayloads ? [...pictures].map(([name, bytes]) => write(name, bytes)) : undefined;
    const analysis = analyse(records, payloads);
    const manifest = {
      schemaVersion: ARCHIVE_SCHEMAS[withPayloads ? 1 : 0],
      namespace,
      operationId,
      exportedAtMs: Date.now(),
      source: { kind: 'host-fact-store', targetKey, throughGlobalSeq: records.length },
      records: write('records.json', `[\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]\n`),
      report: write(REPORT, report(records, pictures)),
      payloads,
      ...analysis,
    };
    const { sha256: manifestSha256 } = write(MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`);
    const { recordCount, targets, coverage } = analysis;
    const paths = { archiveDir, manifestPath: join(archiveDir, MANIFEST), reportPath: join(archiveDir, REPORT) };
    const recordedPayloads = payloads && { count: payloads.length };
    return { ...paths, manifestSha256, recordCount, targets, coverage, recordedPayloads };
  } catch (error) {
    rmSync(archiveDir, { recursive: true, force: true });
    throw error;
  }
}
