import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskSecretFields, TypedPasswords } from '../../src/core/redaction/index.ts';
import { check } from '../support/property.ts';
import { RELEASE } from '../support/release.ts';

const json = (text: string) => JSON.stringify(text).slice(1, -1);

const ENCODINGS: ((text: string) => string)[] = [
  (text) => text,
  json,
  (text) => json(json(text)),
  (text) => json(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  encodeURIComponent,
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => encodeURIComponent(json(text)),
  (text) => new URLSearchParams({ _: text }).toString().slice(2),
  (text) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`),
  (text) => Buffer.from(text).toString('hex'),
];

const passwords = fc
  .string({ unit: fc.constantFrom(...'aB3 \\"\'&%+/=<.*([$ü日😀'), minLength: 4, maxLength: 20 })
  .map((middle) => `x${middle}7`);

test('a password is masked whole in every encoding, and masking again changes nothing', () => {
  check(
    fc.property(passwords, fc.constantFrom(...ENCODINGS), (password, encode) => {
      const typed = new TypedPasswords([password]);
      const masked = typed.maskText(`sent ${encode(password)} off`, 'prose');
      expect([masked, typed.maskText(masked, 'prose')]).toEqual(Array(2).fill('sent [redacted] off'));
    }),
  );
});

test('it is masked in base64 after a user name of any length', () => {
  check(
    fc.property(passwords, fc.nat(9), fc.constantFrom('base64', 'base64url'), (password, length, encoding) => {
      const credentials = Buffer.from(`${'u'.repeat(length)}:${password}`).toString(encoding);
      expect(new TypedPasswords([password]).maskText(credentials, 'data')).toMatch(/\[redacted]=*$/);
    }),
  );
});

test('what a field held on the way spoils nothing, and takes no earlier password with it', () => {
  const typed = new TypedPasswords(['a']);
  for (const [at] of [...'admin'].entries()) typed.add('admin'.slice(0, at + 1), 'admin'.slice(0, at));
  expect(typed.maskText('w=a&x=ad&y=adm&z=admin', 'data')).toBe('w=[redacted]&x=ad&y=adm&z=[redacted]');
});

test('a pasted key of any length is masked', RELEASE, () => {
  const key = Array.from({ length: 3000 }, (_, index) => `${index}!`).join('');
  expect(new TypedPasswords([key]).maskText(key, 'data')).toMatch(/^(\[redacted])+$/);
});

test.for([
  ['postgres://app:pw@db/shop', 'postgres://app:[redacted]@db/shop'],
  ['/cb#access_token=abc&state=1', '/cb#access_token=[redacted]&state=1'],
  ['{"body":"{\\"password\\":\\"p\\\\\\"w\\",\\"n\\":1}"}', '{"body":"{\\"password\\":\\"[redacted]\\",\\"n\\":1}"}'],
  ['{"password":"cut sho', '{"password":"[redacted]'],
  ['<wsse:Password>pw</wsse:Password>', '<wsse:Password>[redacted]</wsse:Password>'],
  ['/go?next=/in?token=abc', '/go?next=/in?token=[redacted]'],
  ['const password = form.password.value; token => token', undefined],
  ['<input type="password" name="password"> {"token_type":"bearer","pass":3}', undefined],
] as const)('named fields in %s', ([text, masked]) => {
  expect(maskSecretFields(text)).toBe(masked ?? text);
});
