import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { TillerError } from '../../../core/errors.ts';
import { ifPresent } from '../../../core/files.ts';
import { parseJson, pick, sortedJson } from '../../../core/json.ts';
import { ARCHIVE_SCHEMAS, analyse, MANIFEST } from './archive.ts';
import { checksumOf, recordSchema, sha256 } from './record.ts';

const MAX_BYTES = { manifest: 2 * 1024 * 1024, file: 256 * 1024 * 1024 };

const fileSchema = z.object({ path: z.string().regex(/^\w[\w.-]*$/), bytes: z.int(), sha256: z.string() });

const manifestSchema = z.looseObject({
  schemaVersion: z.enum(ARCHIVE_SCHEMAS),
  namespace: z.string(),
  operationId: z.string(),
  records: fileSchema,
  report: fileSchema,
  payloads: z.array(fileSchema).optional(),
});

const rowsSchema = z.array(
  z.object({ globalSeq: z.int(), actionId: z.string(), payload: z.record(z.string(), z.unknown()) }),
);

/** Checks that an archive is, byte for byte, the one whose manifest had this hash. It needs no runtime and no app. */
export function verifyArchive(archiveDir: string, manifestSha256: string) {
  const folder = ifPresent(() => lstatSync(archiveDir));
  if (!folder?.isDirectory()) throw invalidFile(archiveDir, folder ? 'is not a plain folder' : "doesn't exist");
  const manifestBytes = readPlainFile(join(archiveDir, MANIFEST), MAX_BYTES.manifest);
  if (sha256(manifestBytes) !== manifestSha256) throw changed('manifest', MANIFEST);
  const manifest = manifestSchema.safeParse(parseJson(manifestBytes.toString())).data;
  if (!manifest) {
    const message = `${MANIFEST} is not of a form that this Tiller reads (${ARCHIVE_SCHEMAS.join(', ')}).`;
    throw new TillerError('unsupported_archive_schema', message);
  }
  const { namespace, operationId, payloads } = manifest;

  const listed = [MANIFEST];
  const checked = (what: Part, { path, sha256: expected }: z.output<typeof fileSchema>) => {
    const bytes = readPlainFile(join(archiveDir, path), MAX_BYTES.file);
    if (sha256(bytes) !== expected) throw changed(what, path);
    listed.push(path);
    return bytes;
  };
  const rows = rowsSchema.safeParse(parseJson(checked('records', manifest.records).toString())).data;
  if (!rows) throw invalidFile(manifest.records.path, 'is not a list of records');
  checked('report', manifest.report);
  for (const payload of payloads ?? []) checked('payload', payload);

  const records = rows.map(({ globalSeq, actionId, payload }, index) => {
    const record = recordSchema.safeParse(payload).data;
    if (!record || checksumOf(payload) !== record.checksum) throw changed('record', `Record ${index + 1}`);
    if (globalSeq !== index + 1 || record.sequence !== globalSeq)
      throw new TillerError('evidence_gap', `Record ${index + 1} is missing or out of order.`);
    if (actionId !== record.evidenceId || record.operationId !== operationId || record.namespace !== namespace)
      throw new TillerError('invalid_reference_binding', `Record ${index + 1} belongs to another operation.`);
    return record;
  });
  const analysis = analyse(records, payloads);
  if (sortedJson(pick(manifest, Object.keys(analysis))) !== sortedJson(analysis))
    throw new TillerError('manifest_analysis_mismatch', `${MANIFEST} describes other records than the archive has.`);
  // Opening a folder on a Mac leaves a hidden file in it.
  const stray = readdirSync(archiveDir).find((name) => !listed.includes(name) && name !== '.DS_Store');
  if (stray) throw invalidFile(join(archiveDir, stray), 'is not listed in the manifest');
  const { recordCount, targets, coverage } = analysis;
  return { integrity: 'verified', archiveDir, manifestSha256, namespace, operationId, recordCount, targets, coverage };
}

function readPlainFile(path: string, maxBytes: number): Buffer {
  const stat = ifPresent(() => lstatSync(path));
  if (!stat?.isFile()) throw invalidFile(path, stat ? 'is a link or not a plain file' : 'is missing');
  if (stat.size > maxBytes)
    throw new TillerError('archive_limit_exceeded', `${path} is larger than ${maxBytes} bytes.`);
  return readFileSync(path);
}

type Part = 'manifest' | 'record' | 'records' | 'report' | 'payload';

const invalidFile = (path: string, problem: string) => new TillerError('invalid_archive_file', `${path} ${problem}.`);

const changed = (what: Part, name: string) =>
  new TillerError(`${what}_checksum_mismatch`, `${name} is not what was exported: its checksum differs.`);
