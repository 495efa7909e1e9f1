import { z } from 'zod';

export const appSettings = {
  key: 'apps',
  schema: z.object({
    evidenceMiB: z
      .number()
      .min(1)
      .default(384)
      .describe('The records and pictures kept of Intents and Scripts. The oldest go first.'),
    responsesMiB: z.number().min(1).default(128).describe('The replies kept for `response read`.'),
    artifactsMiB: z
      .number()
      .min(1)
      .default(128)
      .describe('The screenshots and downloads kept that were given no outFile.'),
    helperIdleSeconds: z
      .number()
      .min(1)
      .default(15)
      .describe(
        'How long an Android device is left alone before its UiAutomator2 helper is stopped, which closes its port. The next command starts it.',
      ),
  }),
};
