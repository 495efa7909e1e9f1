import { resolve } from 'node:path';
import { z } from 'zod';
import { commandsOf } from '../../command/command.ts';
import { filePath } from '../../command/fields.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { type Responses, responseRef } from '../envelope/responses.ts';
import { exportArchive } from '../operations/evidence/archive.ts';
import { operationId } from '../operations/evidence/operations.ts';
import { NAMESPACES, type Namespace } from '../operations/evidence/record.ts';
import { verifyArchive } from '../operations/evidence/verify.ts';
import type { Intents } from '../operations/intent/intents.ts';
import type { Scripts } from '../operations/script/scripts.ts';
import { type AppFacts, type ClientFacts, operationsOf } from './define.ts';

type Services = { intents: Intents; scripts: Scripts; responses: Responses };

const define = commandsOf<Services, AppFacts>();

async function evidenceOf(namespace: Namespace, id: string, { intents, scripts, responses }: Services) {
  try {
    if (namespace === 'response') return { records: [responses.record(id)], folder: undefined };
    const { log } = (namespace === 'intent' ? intents : scripts).get(id);
    await log.video?.save();
    return { records: log.read(), folder: log.folder };
  } catch (error) {
    if (!hasCode(error, 'unknown_operation', 'response_not_found')) throw error;
    throw new TillerError('operation_not_found', error.message, error.details);
  }
}

const exportEvidence = define({
  name: 'export',
  summary: 'Write records.json, report.html and manifest.json. Keep the manifestSha256 that it gives.',
  effect: 'reads',
  input: {
    namespace: z.enum(NAMESPACES),
    operationId,
    outputDir: filePath.describe('A new folder, in one that exists.'),
    includeRecordedPayloads: z.boolean().default(false).describe('Write the screenshots and recordings as files too.'),
  },
  policy: { writes: ['outputDir'] },
  handle: async (args, context) =>
    exportArchive({ ...args, ...(await evidenceOf(args.namespace, args.operationId, context)) }, context.caller.cwd),
});

const verify = commandsOf<unknown, ClientFacts>()({
  name: 'verify',
  summary: 'Check every byte against that hash. It needs no runtime, and says nothing of whether the work succeeded.',
  inClient: true,
  effect: 'reads',
  input: {
    archiveDir: filePath,
    manifestSha256: z.string().regex(/^[0-9a-f]{64}$/, 'must be 64 lowercase hex digits'),
  },
  policy: { reads: ['archiveDir'] },
  handle: ({ archiveDir, manifestSha256 }, { caller }) =>
    verifyArchive(resolve(caller.cwd, archiveDir), manifestSha256),
});

const read = define({
  name: 'read',
  summary: 'Apply the new extract to the original result.',
  effect: 'reads',
  input: { ref: responseRef.describe('control.source.ref of that reply, unchanged.') },
  policy: {},
  handle: ({ ref }, { responses }) => ({ saved: responses.read(ref) }),
});

const ARCHIVES = 'Export what an operation did as an archive with an HTML report, or verify an archive.';
const REPLIES = 'Extract again from a saved reply, without repeating its command.';

export const evidenceCommands = [
  ...operationsOf({ name: 'evidence', summary: ARCHIVES, role: 'evidence' }, [exportEvidence, verify]),
  ...operationsOf({ name: 'response', summary: REPLIES, role: 'evidence' }, [read]),
];
