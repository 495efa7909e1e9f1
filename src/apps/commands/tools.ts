import { z } from 'zod';
import { declare } from '../../command/command.ts';
import { flatExtract, output } from '../envelope/extract-schema.ts';
import { discoveryInput } from './discovery.ts';
import { AREAS, doctor as appDoctor, DOCTOR_INPUT } from './doctor.ts';

const capabilities = declare({
  name: 'capabilities',
  tool: {
    name: 'capabilities',
    family: 'app',
    brief:
      "List the app commands that run takes, or give one command's contract. " +
      'Narrow it: {"command":"intent","operation":"decide","platform":"web","action":"tap"}.',
  },
  summary: "List the app commands that run takes, or give one command's contract.",
  details: 'Narrow it: {"command":"intent","operation":"decide","platform":"web","action":"tap"}.',
  effect: 'reads',
  input: discoveryInput.shape,
});

/** The form of a request for any app command. That command is what is dispatched, and the envelope renders its reply. */
const run = declare({
  name: 'app',
  tool: { name: 'run', family: 'app' },
  summary: 'Drive a web or phone app: web-open or devices, then single commands, an intent or a script.',
  details:
    'Read execution and failureStage before value. An action replies with a fresh observation. Never repeat one that is ' +
    'ambiguous: observe. If value is missing, extract with the command response and control.source.ref.',
  effect: 'destroys',
  input: {
    command: z.string().describe('A name from capabilities.'),
    arguments: z.record(z.string(), z.unknown()).optional().describe('With its target and operation.'),
    extract: flatExtract.describe(
      'null for the whole result. Or mode select with path (a JSON Pointer), regex with pattern and inputPath, or script with language and source, whose main(ctx) reads ctx.inputs.response.',
    ),
    output: output.optional().describe("The reply's budget, from 16384. Default: 98304, or what the client takes."),
    client_id: discoveryInput.shape.client_id,
  },
  cli: {
    options: {
      extract: { type: 'object', description: 'JSON that says which part of the result to give.' },
      output: { type: 'object', description: "JSON with the reply's budget." },
      // These narrow --help.
      ...{ operation: {}, platform: {}, provider: {}, action: {}, domain: {} },
    },
    details:
      'It is `tiller app <command> --kebab-flag VALUE`, and prints one line of JSON. `tiller app --help` lists the commands.',
    examples: ['tiller app web-open --url http://localhost:3000', 'tiller app --help intent --operation start'],
  },
});

const doctor = declare({
  name: 'doctor',
  summary: appDoctor.summary,
  effect: 'reads',
  input: {
    platform: z
      .enum([...AREAS, 'clients'])
      .optional()
      .describe('Examine only this.'),
    wda_url: DOCTOR_INPUT.wdaUrl,
  },
  cli: {
    positionals: ['platform'],
    details:
      "With a platform, it exits 1 if that one isn't ready. For `clients`, it starts Tiller's server as each agent client would. It starts the adb server if none runs, and no runtime.",
    examples: [
      'tiller doctor',
      'tiller doctor clients',
      'tiller doctor android',
      'tiller doctor ios --wda-url http://127.0.0.1:8100',
    ],
  },
});

export const appTools = [capabilities, run, doctor];
