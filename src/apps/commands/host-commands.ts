import { resolve } from 'node:path';
import { z } from 'zod';
import { TillerError } from '../../core/errors.ts';
import { responseRef } from '../envelope/responses.ts';
import { exportArchive } from '../operations/evidence/archive.ts';
import { operationId } from '../operations/evidence/operations.ts';
import { NAMESPACES } from '../operations/evidence/record.ts';
import { verifyArchive } from '../operations/evidence/verify.ts';
import { type AppCommand, clientOperation, operation } from './define.ts';
import { inputPath, outputPath } from './paths.ts';

export const runtime: AppCommand = {
  name: 'runtime',
  domain: 'execution',
  role: 'execution',
  platform: 'host',
  summary: 'Look at, start or stop the runtime that holds all browsers, operations and terminals.',
  operations: {
    status: clientOperation({
      summary: 'Say whether it runs, and what it holds. This never starts it.',
      input: {},
      handle: async (_, { runtime }) => ({ command: 'runtime', ...(await runtime.status()) }),
    }),
    start: clientOperation({
      summary: 'Start it. Any command that needs it does so too.',
      mutation: true,
      input: {},
      handle: async (_, { runtime }) => ({ command: 'runtime', ...(await runtime.start()) }),
    }),
    stop: clientOperation({
      summary: 'Cancel every operation, and end every browser and terminal.',
      mutation: true,
      input: { confirm: z.boolean().optional().describe('True once the person has agreed that live terminals end.') },
      async handle({ confirm }, { runtime, caller }) {
        const found = caller.origin === 'agent' && !confirm ? await runtime.status() : undefined;
        // A runtime that doesn't say what it holds may hold any number.
        if (found && found.status !== 'stopped' && found.sessions !== 0) {
          const message = `Stopping the runtime would end ${found.sessions ?? 'its'} live terminal sessions, so nothing was done. Ask the person, and if they agree, repeat the call with confirm:true.`;
          throw new TillerError('confirmation_required', message, { kind: 'close_session' });
        }
        return { command: 'runtime', ...(await runtime.stop()) };
      },
    }),
  },
};

export const evidence: AppCommand = {
  name: 'evidence',
  domain: 'evidence',
  role: 'evidence',
  platform: 'host',
  summary: 'Export what an operation did as an archive with an HTML report, or verify an archive.',
  operations: {
    export: operation({
      summary: 'Write records.json, report.html and manifest.json. Keep the manifestSha256 that it gives.',
      input: {
        namespace: z.enum(NAMESPACES),
        operationId,
        outputDir: outputPath.describe('A new folder, in one that exists.'),
        includeRecordedPayloads: z.boolean().default(false).describe('Write the screenshots as files too.'),
      },
      handle({ namespace, operationId, outputDir, includeRecordedPayloads }, { apps, caller }) {
        const source = apps.recordsOf(namespace, operationId);
        return exportArchive(
          { namespace, operationId, ...source, withPayloads: includeRecordedPayloads },
          caller.cwd,
          outputDir,
        );
      },
    }),
    verify: clientOperation({
      summary:
        'Check every byte against that hash. It needs no runtime, and says nothing of whether the work succeeded.',
      input: {
        archiveDir: inputPath,
        manifestSha256: z.string().regex(/^[0-9a-f]{64}$/, 'must be 64 lowercase hex digits'),
      },
      handle: ({ archiveDir, manifestSha256 }, { caller }) =>
        verifyArchive(resolve(caller.cwd, archiveDir), manifestSha256),
    }),
  },
};

export const response: AppCommand = {
  name: 'response',
  domain: 'evidence',
  role: 'evidence',
  platform: 'host',
  summary: 'Extract again from a saved reply, without repeating its command.',
  operations: {
    read: operation({
      summary: 'Apply the new extract to the original result.',
      input: { ref: responseRef.describe('control.source.ref of that reply, unchanged.') },
      handle: ({ ref }, { apps }) => apps.responses.read(ref),
    }),
  },
};
