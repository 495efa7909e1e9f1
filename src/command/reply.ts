import type { Origin } from '../core/caller.ts';
import { type Failure, toFailure } from '../core/errors.ts';
import { type JsonObject, pick } from '../core/json.ts';
import { maskKeys, maskKeysIn } from '../core/redaction/index.ts';

/** What a command gives. Each front renders it in its own way. */
export interface Reply {
  data: JsonObject;
  attachments: readonly Attachment[];
  present(): Presentation;
}

/** A file that a front shows beside the reply, if it can. */
export interface Attachment {
  type: 'image';
  mimeType: string;
  path: string;
}

/** A reply as a person reads it: `text` for standard output, and a `note` for standard error. */
export interface Presentation {
  text: string;
  note?: string | undefined;
}

/** The reply as an agent may see it, with a mask in the place of each key. */
export function maskReply({ data, attachments, present }: Reply, maskedFields: readonly string[] = []): Reply {
  const blanks = Object.fromEntries(maskedFields.map((name) => [name, undefined]));
  return {
    data: { ...maskKeysIn({ ...data, ...blanks }), ...pick(data, maskedFields) },
    attachments,
    present: () => maskKeysIn(present()),
  };
}

export function failureFor(origin: Origin, error: unknown): Failure {
  const failure = toFailure(error);
  // A message may quote an argument, and a key that was put in the wrong one must not come back to anyone.
  return origin === 'agent' ? maskKeysIn(failure) : { ...failure, message: maskKeys(failure.message) };
}
