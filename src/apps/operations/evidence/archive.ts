import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../../core/errors.ts';
import { ifPresent } from '../../../core/files.ts';
import { ARCHIVE_SCHEMAS, analyse, MANIFEST, RECORDS, REPORT } from './manifest.ts';
import { makeNewFolder } from './operations.ts';
import { checksumOf, type EvidenceRecord, type Namespace, sha256 } from './record.ts';
import { report } from './report.ts';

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
  if (broken >= 0)
    throw new TillerError(
      'evidence_gap',
      `Record ${broken + 1} of ${operationId} is missing or was changed on disk, so no archive was made.`,
    );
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
    const analysis = analyse(
      records,
      payloads?.map(({ path }) => path),
    );
    const manifest = {
      schemaVersion: ARCHIVE_SCHEMAS[withPayloads ? 1 : 0],
      namespace,
      operationId,
      exportedAtMs: Date.now(),
      source: { kind: 'host-fact-store', targetKey, throughGlobalSeq: records.length },
      records: write(RECORDS, `[\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]\n`),
      report: write(REPORT, report(records, pictures)),
      payloads,
      ...analysis,
    };
    const { sha256: manifestSha256 } = write(MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`);
    const { recordCount, targets, coverage } = analysis;
    const paths = { archiveDir, manifestPath: join(archiveDir, MANIFEST), reportPath: join(archiveDir, REPORT) };
    return {
      ...paths,
      manifestSha256,
      recordCount,
      targets,
      coverage,
      recordedPayloads: payloads && { count: payloads.length },
    };
  } catch (error) {
    rmSync(archiveDir, { recursive: true, force: true });
    throw error;
  }
}
