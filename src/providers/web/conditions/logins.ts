import { unescape as percentDecode } from 'node:querystring';
import type { Protocol } from 'devtools-protocol';
import { shorten } from '../../../apps/model/text.ts';
import { invalidArgument } from '../../../core/errors.ts';
import { hostPasswords } from '../../../core/redaction/index.ts';

/** So many requests are remembered as having been given credentials. */
const MAX_TRIED = 1000;

export interface Credentials {
  username: string;
  password: string;
}

interface Login extends Credentials {
  state: 'unused' | 'sent' | 'refused';
}

/** The credentials for HTTP authentication, by origin. They are given only in answer to that origin's challenge. */
export class Logins {
  readonly #logins = new Map<string, Login>();
  #tried: string[] = [];

  /** Where a person is at the browser, a challenge that has no credentials is theirs to answer. */
  constructor(private readonly hasPerson: boolean) {}

  get all(): ReadonlyMap<string, Credentials> {
    return this.#logins;
  }

  /** The browser goes on sending credentials that worked, and no command makes it forget them. */
  assertReplaceable(origin: string, { username, password }: Credentials): void {
    hostPasswords.add(password);
    const login = this.#logins.get(origin);
    if (login?.state !== 'sent' || (login.username === username && login.password === password)) return;
    const message = `this browser is signed in to ${origin} as ${login.username} until it closes. Open another for other credentials.`;
    throw invalidArgument('username', message);
  }

  set(origin: string, { username, password }: Credentials): void {
    if (this.#logins.get(origin)?.state !== 'sent') this.#logins.set(origin, { username, password, state: 'unused' });
  }

  answer({ requestId, authChallenge }: Protocol.Fetch.AuthRequiredEvent): Protocol.Fetch.AuthChallengeResponse {
    const { origin, source } = authChallenge;
    if (source === 'Proxy') return { response: 'Default' };
    const login = this.#logins.get(origin);
    if (!login) return { response: this.hasPerson ? 'Default' : 'CancelAuth' };
    const attempt = `${requestId} ${origin}`;
    login.state = this.#tried.includes(attempt) ? 'refused' : 'sent';
    if (login.state === 'refused') return { response: 'CancelAuth' };
    this.#tried = [...this.#tried.slice(-MAX_TRIED), attempt];
    return { response: 'ProvideCredentials', username: login.username, password: login.password };
  }

  /** What to tell the caller of a response, if it asks for a name and a password. */
  explain({ status, headers, url }: Protocol.Network.Response): string | undefined {
    if (status !== 401) return undefined;
    const challenge = Object.entries(headers).find(([name]) => name.toLowerCase() === 'www-authenticate')?.[1] ?? '';
    const scheme = /(?:^|[,\n]\s*)(Basic|Digest)\b/i.exec(challenge)?.[1];
    if (!scheme) return undefined;
    const { origin } = new URL(url);
    const realm = /realm="([^"]+)"/i.exec(challenge)?.[1];
    const login = this.#logins.get(origin);
    const problem = login?.state === 'refused' ? `refused the credentials of ${login.username}` : 'wants credentials';
    const about = `HTTP ${scheme}${realm ? `, realm ${JSON.stringify(shorten(realm, 60))}` : ''}`;
    const step = JSON.stringify({ action: 'authenticate', origin, username: '…', password: '…' });
    return `${origin} ${problem} (${about}). Give them with ${step}, and try again.`;
  }
}

/** A page whose own URL holds credentials can't fetch a relative one, so they are taken out of it. */
export function splitCredentials(given: string): { url: string; origin: string; credentials?: Credentials } {
  const url = new URL(given);
  const { origin, username, password } = url;
  if (!username && !password) return { url: given, origin };
  [url.username, url.password] = ['', ''];
  return {
    url: url.href,
    origin,
    credentials: { username: percentDecode(username), password: percentDecode(password) },
  };
}
