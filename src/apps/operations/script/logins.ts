// The secrets that a call's arguments hold in fields that are otherwise plain. The Script's source may quote them.
import { unescape as percentDecode } from 'node:querystring';
import type { JsonObject } from '../../../core/json.ts';
import { isSecretName } from '../../../core/redaction/index.ts';
import { isCharacter } from '../../model/text.ts';
import { actionsIn } from './assertions.ts';

const SESSION_COOKIE = /sess|sid$/i;

/** Such as `dark`, `en-US` or `50`. */
const PREFERENCE = /^([\p{L}_-]{0,7}|\d{1,3})$/u;

export function loginsIn(command: string, args: JsonObject): string[] {
  const found = command === 'web-storage' ? storedLogin(args) : [args, ...actionsIn(args)].flatMap(urlPassword);
  return found.filter((text) => text !== '' && !isCharacter(text));
}

function storedLogin({ area, key, value }: JsonObject): string[] {
  if (typeof key !== 'string' || typeof value !== 'string') return [];
  const isLoginCookie = area === 'cookie' && (SESSION_COOKIE.test(key) || !PREFERENCE.test(value));
  return isLoginCookie || isSecretName(key) ? [value] : [];
}

function urlPassword({ url }: JsonObject): string[] {
  return typeof url === 'string' && URL.canParse(url) ? [percentDecode(new URL(url).password)] : [];
}
