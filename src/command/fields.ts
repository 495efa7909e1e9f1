import { homedir } from 'node:os';
import { z } from 'zod';

/** Text that ends up in a system call, where a NUL would silently cut it. */
export const systemText = z.string().refine((text) => !text.includes('\0'), 'must not hold a NUL character');

/** A file or a folder, as a person types it. The policy says whether it is read or written. */
export const filePath = systemText
  .min(1)
  .max(4096)
  .overwrite((path) => path.replace(/^~(?=\/|$)/, homedir));

export const confirm = z
  .boolean()
  .optional()
  .describe('True once the person has agreed to what was refused with confirmation_required.');

export const clientId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe("A stable id for this chat. With it you see only this chat's work.");
