export const FAULTS = {
  lost: 'Acknowledged records lost',
  twice: 'Requests run twice',
  misrouted: 'Replies given to the wrong caller',
  hang: 'Hangs',
  orphan: 'Orphans',
  unexpected: 'Errors that no kill explains',
} as const;

export type Fault = keyof typeof FAULTS;

/** What a caller was told of a request with a side effect. */
export type Told = 'done' | 'refused' | 'unknown';

/** With no word boundary before it, since in JSON a token at a line's start follows the n of its escape. */
const TOKEN = /k-([a-z]+\d*)-\d+-k\b/g;

/** The run's own account of what it asked and was told, and of every fault. It knows nothing of Tiller's files. */
export class Ledger {
  /** How many times each fault was looked for, which shows that a 0 isn't for want of looking. */
  readonly checks: Record<Fault, number> = { lost: 0, twice: 0, misrouted: 0, hang: 0, orphan: 0, unexpected: 0 };
  readonly faults: { fault: Fault; detail: string }[] = [];
  /** The client of each owner. */
  readonly clients = new Map<string, object>();
  readonly #told = new Map<string, Told>();
  #tokens = 0;

  constructor(private readonly onFault: (fault: Fault, detail: string) => void = () => {}) {}

  count(fault: Fault): number {
    return this.faults.filter((found) => found.fault === fault).length;
  }

  check(fault: Fault, isSound: boolean, detail: () => string): boolean {
    this.checks[fault]++;
    if (!isSound) this.report(fault, detail());
    return isSound;
  }

  report(fault: Fault, detail: string): void {
    this.faults.push({ fault, detail });
    this.onFault(fault, detail);
  }

  /** A word that no other request has, and that names its owner. */
  token(owner: string): string {
    return `k-${owner}-${++this.#tokens}-k`;
  }

  /** A reply must hold what identifies its own request, and no token of another owner. Its notice is for the whole client. */
  matchReply(owner: string, reply: unknown, identity: Record<string, unknown> = {}): boolean {
    const text = JSON.stringify(reply);
    const fields: Record<string, unknown> = Object(reply);
    const { notice = '', ...rest } = fields;
    const ownersIn = (part: unknown) => [...JSON.stringify(part).matchAll(TOKEN)].map((match) => String(match[1]));
    const isOwn =
      ownersIn(typeof reply === 'string' ? reply : rest).every((other) => other === owner) &&
      ownersIn(notice).every((other) => this.clients.get(other) === this.clients.get(owner)) &&
      Object.entries(identity).every(([name, value]) => fields[name] === value);
    return this.check('misrouted', isOwn, () => `${owner} expected ${JSON.stringify(identity)}, and got ${text}`);
  }

  told(token: string, told: Told): void {
    this.#told.set(token, told);
  }

  /** Holds the side effects that were seen outside Tiller against what their callers were told. */
  settleEffects(effects: readonly string[]): void {
    const counts = new Map<string, number>();
    for (const token of effects) counts.set(token, (counts.get(token) ?? 0) + 1);
    for (const token of new Set([...this.#told.keys(), ...counts.keys()])) {
      const [told, count] = [this.#told.get(token), counts.get(token) ?? 0];
      const detail = () => `${token} took effect ${count} times, and its caller was told: ${told ?? 'never asked'}`;
      // A caller who is told that nothing was done asks again, so there one run is one too many.
      this.check('twice', count <= (told === 'done' || told === 'unknown' ? 1 : 0), detail);
      if (told === 'done') this.check('lost', count > 0, detail);
    }
  }

  /** Holds the records that were read back against those that were acknowledged. Unacknowledged ones may be there too. */
  settleRecords(where: string, acknowledged: Iterable<string>, readBack: readonly string[]): void {
    const found = new Set<string>();
    for (const record of readBack) {
      this.check('twice', !found.has(record), () => `${where} holds ${record} twice`);
      found.add(record);
    }
    for (const record of acknowledged) this.check('lost', found.has(record), () => `${where} has lost ${record}`);
  }
}

export const tokensIn = (text: string): string[] => text.match(TOKEN) ?? [];
