// The one redactor. Finders give spans, and `replaceSpans` puts a marker in their place. The package.json in this
// folder lets the bundler leave out the files that a program doesn't use, which keeps the hooks small.

// Keys only, for replies and refusals: ordinary text must stay as it is.

export { bytesHoldKey, findKeys, holdsKey, keySpans, maskKeys, maskKeysIn } from './keys.ts';

// Keys and passwords, for records: these err towards masking.

export { holdsSecret, maskSecrets, mayBeSecret, secretValuesOf } from './passwords.ts';

// Passwords in what a browser or a device shows, and in the evidence of it.

export { maskEvidence } from './evidence.ts';
export { maskSecretFields } from './fields.ts';
export { hostPasswords, TypedPasswords } from './typed-passwords.ts';

// What the finders share.

export { asksForSecret, isSecretName } from './names.ts';
export { MASK, mergeSpans, REDACTED, type Span } from './spans.ts';
