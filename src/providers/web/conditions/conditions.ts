import type { Emulated } from '../../../apps/model/conditions.ts';
import type { CdpSession } from '../../../browser/cdp.ts';
import { describeEmulation, environmentOverrides, type OwnSize, screenOverrides } from './emulation.ts';
import { type Credentials, Logins } from './logins.ts';
import { type Overrides, override, sendChanges } from './overrides.ts';
import { Rules } from './rules.ts';

interface Member {
  /** The browser's word for it, such as page, iframe or shared_worker. */
  type: string;
  ownSize?: () => OwnSize | undefined;
  inForce: Overrides;
  /** Resolves when it has taken all that it was sent. */
  told?: Promise<unknown>;
}

/** What a session has before it is told anything. */
const UNTOUCHED = {
  ...screenOverrides({}, undefined),
  ...environmentOverrides({}, ''),
  ...networkOverrides(false, false),
};

/** The conditions that some tabs run under, with their frames and workers. Each has a session, and is told separately. */
export class Conditions {
  emulated: Emulated = {};
  browserVersion = '';
  readonly rules = new Rules(() => void this.apply());
  readonly logins: Logins;
  readonly #members = new Map<CdpSession, Member>();
  /** Running shared workers that started while nothing was intercepted. Chromium may have connected them directly. */
  readonly directWorkers = new Set<CdpSession>();
  /** When requests were first intercepted for good. */
  interceptsSinceMs = Number.POSITIVE_INFINITY;

  constructor(hasPerson: boolean) {
    this.logins = new Logins(hasPerson);
  }

  /** A few words for every observation, so that nobody takes a mocked page for the real one. */
  get summary(): string | undefined {
    const count = (action: string) => {
      const { length } = this.rules.all.filter(({ step }) => step.action === action);
      return length > 0 && `${length} ${action}${length > 1 ? 's' : ''}`;
    };
    return [...describeEmulation(this.emulated), count('mock'), count('block')].filter(Boolean).join(', ') || undefined;
  }

  /** Takes in a target, which must not have been let run yet. */
  govern(session: CdpSession, type: string, ownSize?: Member['ownSize']): void {
    const member = { type, ownSize, inForce: UNTOUCHED };
    this.#members.set(session, member);
    session.on('Fetch.requestPaused', (paused) => void this.rules.answer(session, paused));
    session.on('Fetch.authRequired', (event) => {
      session.tell('Fetch.continueWithAuth', {
        requestId: event.requestId,
        authChallengeResponse: this.logins.answer(event),
      });
    });
    if (type === 'shared_worker' && !this.#intercepts) {
      this.directWorkers.add(session);
      session.on('Inspector.targetCrashed', () => this.directWorkers.delete(session));
    }
    void session.ended.then(() => this.#release(session));
    void this.#update(session, member);
  }

  /** Resolves when every target has taken the changes. One that is stuck takes them later. */
  apply(): Promise<unknown> {
    return Promise.all([...this.#members].map(([session, member]) => this.#update(session, member)));
  }

  signIn(origin: string, credentials: Credentials): void {
    this.logins.set(origin, credentials);
    this.expectChallenges();
  }

  /** Only an intercepted request reports its challenge, and can be given credentials. */
  expectChallenges(): void {
    this.interceptsSinceMs = Math.min(this.interceptsSinceMs, Date.now());
    void this.apply();
  }

  get #intercepts(): boolean {
    return this.rules.areActive || Number.isFinite(this.interceptsSinceMs);
  }

  #update(session: CdpSession, member: Member): Promise<unknown> {
    const { type, ownSize, inForce } = member;
    const intercepts = this.#intercepts;
    member.inForce = {
      ...(ownSize && screenOverrides(this.emulated, ownSize())),
      ...environmentOverrides(this.emulated, this.browserVersion),
      ...networkOverrides(this.rules.areActive, intercepts),
      // A shared worker that starts with no interception can never be given one.
      ...(type === 'shared_worker' && !intercepts && { requests: interception('about:nothing') }),
    };
    member.told = Promise.all([member.told, sendChanges(session, inForce, member.inForce)]).then(() => {});
    return member.told;
  }

  /** A locale and a time zone belong to a process, and go with the one session in it that set them. */
  #release(gone: CdpSession): void {
    this.#members.delete(gone);
    this.directWorkers.delete(gone);
    for (const [session, { inForce }] of this.#members) {
      const { locale, timeZone } = inForce;
      if (locale && timeZone) void sendChanges(session, UNTOUCHED, { locale, timeZone });
    }
  }
}

function interception(urlPattern: string) {
  return override('Fetch.enable', { patterns: [{ urlPattern }], handleAuthRequests: true });
}

/** What the cache or a service worker answers never comes to a rule. */
function networkOverrides(hasRules: boolean, intercepts: boolean): Overrides {
  return {
    requests: intercepts ? interception('http*') : override('Fetch.disable'),
    cache: override('Network.setCacheDisabled', { cacheDisabled: hasRules }),
    serviceWorker: override('Network.setBypassServiceWorker', { bypass: hasRules }),
  };
}
