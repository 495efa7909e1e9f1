// The conditions that a page runs under: what is emulated, which requests are mocked, and who is signed in.
import { z } from 'zod';
import { filePath } from '../../command/fields.ts';
import { quietly } from '../../core/files.ts';
import { DEVICES, deviceNamed } from './emulated-devices.ts';

export const MAX_MOCK_BYTES = 16 * 1024 * 1024;

const side = z.int().min(100).max(7680);

/** An absent field stays as it is, and null undoes one. */
export const EMULATE = {
  viewport: z.strictObject({ width: side, height: side }).nullish().describe("Default: the device's, or 1280 by 720."),
  device: z
    .string()
    .refine(deviceNamed, `must be one of ${Object.keys(DEVICES).join(', ')}`)
    .nullish()
    .describe('A phone or tablet to emulate, such as iPhone 15, Pixel 7 or iPad Air.'),
  colorScheme: z.enum(['light', 'dark']).nullish(),
  reducedMotion: z.boolean().nullish(),
  locale: z
    .string()
    .refine((tag) => quietly(() => Intl.getCanonicalLocales(tag)), 'must be a language tag, such as de-DE')
    .nullish()
    .describe('Such as de-DE.'),
  timeZone: z
    .string()
    .refine((timeZone) => quietly(() => Intl.DateTimeFormat('en', { timeZone })), 'must be a zone, such as Asia/Tokyo')
    .nullish()
    .describe('Such as Asia/Tokyo.'),
  offline: z.boolean().nullish(),
};

const urlPattern = z
  .string()
  .max(2000)
  .refine(
    (pattern) => /^([/*]|https?:\/\/)/.test(pattern),
    'must be a path such as /api/users, a whole http or https URL, or begin with *',
  )
  .describe('A path or a whole URL, in which * is any text. Without a ?, any query matches.');

export const BLOCK = {
  url: urlPattern,
  method: z
    .string()
    .regex(/^[A-Za-z-]{1,20}$/, 'must be a method, such as POST')
    .optional(),
  times: z.int().min(1).optional().describe('The rule ends after so many requests.'),
};

export const MOCK = {
  ...BLOCK,
  status: z.int().min(200).max(599).optional().describe('Default: 200.'),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "must be a header's name"),
      z.string().refine((value) => !/[\0\r\n]/.test(value), 'must be one line'),
    )
    .optional(),
  body: z.string().max(MAX_MOCK_BYTES).optional(),
  json: z.unknown().optional().describe('In place of body.'),
  file: filePath.optional().describe('In place of body.'),
  delayMs: z.int().min(0).max(600_000).optional(),
};

export const UNMOCK = {
  url: urlPattern.optional().describe('Removes the mocks and blocks that have this url. Default: all.'),
};

export const AUTHENTICATE = {
  username: z.string().max(1000),
  password: z.string().max(4000),
  origin: z
    .url({ protocol: /^https?$/, error: 'must be like http://localhost:3000' })
    .optional()
    .describe("The only origin that gets them. Default: the page's."),
};

/** The same as options of opening a browser, which are in force before its first request. */
export const OPENING_CONDITIONS = {
  ...EMULATE,
  mock: z.array(z.strictObject(MOCK)).max(100).optional().describe("Answers to give in the server's place."),
  block: z.array(urlPattern).max(100).optional().describe('The URLs of requests that are to fail.'),
  credentials: z.strictObject(AUTHENTICATE).optional().describe('For HTTP authentication.'),
};

export const OPENING_POLICY = { reads: ['mock.file'], secret: ['credentials.password'] } as const;

export type Emulated = z.output<z.ZodObject<typeof EMULATE>>;
export type OpeningConditions = z.output<z.ZodObject<typeof OPENING_CONDITIONS>>;

export const NOTHING_EMULATED: Emulated = Object.fromEntries(Object.keys(EMULATE).map((name) => [name, null]));

/** The actions that put these options in force, on the blank tab that is about to load `url`. */
export function openingSteps(options: OpeningConditions, url: string) {
  const { viewport, device, colorScheme, reducedMotion, locale, timeZone, offline } = options;
  const { mock = [], block = [], credentials } = options;
  // A size alone is the window's, and is given as the browser starts.
  const emulated = { device, viewport: device && viewport, colorScheme, reducedMotion, locale, timeZone, offline };
  const given: Emulated = Object.fromEntries(Object.entries(emulated).filter(([, value]) => value));
  return [
    ...(Object.keys(given).length > 0 ? [{ action: 'emulate', ...given } as const] : []),
    ...block.map((pattern) => ({ action: 'block', url: pattern }) as const),
    ...mock.map((rule) => ({ action: 'mock', ...rule }) as const),
    ...(credentials ? [{ action: 'authenticate', origin: new URL(url).origin, ...credentials } as const] : []),
  ];
}
