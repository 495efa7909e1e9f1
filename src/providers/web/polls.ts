import type { Stamp } from '../../apps/model/capture-log.ts';
import type { HttpExchange } from '../network-log.ts';

/** Socket.IO's, CometD's, and those that say what they are. */
const NAMED_LONG_POLL = /[?&]transport=polling|long[-_]?poll|\/cometd\/connect/i;

/** A long poll is asked for again as soon as it is answered. */
const RENEWAL_MS = 100;

/** One that was held this long, and renewed with no action under way, is known on later pages too. */
const HELD_MS = 2000;

/** So many of the same request in one load are a poll. */
const LOAD_REPEATS = 3;

const MAX_KNOWN = 200;

interface History {
  /** The action in which it was last asked for, in which form, and how many times in a row. */
  action: number;
  form: string;
  times: number;
  isPoll?: boolean;
  isLongPoll?: boolean;
  isRenewal?: boolean;
  last?: { asked: Stamp; answered: Stamp };
}

/** A request without the numbers in its query and body that match. */
function without(numbers: RegExp, { method, url, requestBody = '' }: HttpExchange): string {
  const [path, query = ''] = url.split('?');
  return `${method} ${path} ${`${query} ${requestBody.slice(0, 2000)}`.replace(numbers, '0')}`;
}

/** A long poll moves a cursor on, and a short one differs at most by the time. */
const keyOf = (exchange: HttpExchange) => without(/\d+/g, exchange);
const formOf = (exchange: HttpExchange) => without(/\d{10,}/g, exchange);

/** Tells the requests that a page makes over and over by itself from those that an action caused. */
export class Polls {
  readonly #known = new Map<string, History>();
  #finishedAction = 0;

  /** The action is over, so the page asks by itself for whatever follows. */
  rest({ action }: Stamp): void {
    this.#finishedAction = action;
  }

  /** Notes a request as it begins, and says whether the action need not wait for it. */
  isBackground(exchange: HttpExchange, { action, atMs }: Stamp, isInLoad: boolean): boolean {
    const [key, form] = [keyOf(exchange), formOf(exchange)];
    const history = this.#known.get(key) ?? { action, form, times: 0 };
    this.#known.delete(key);
    this.#known.set(key, history);
    const [oldest = ''] = this.#known.keys();
    if (this.#known.size > MAX_KNOWN) this.#known.delete(oldest);

    const { last } = history;
    const isUnprompted = action === this.#finishedAction;
    const isAtOnce = last?.answered.action === action && atMs - last.answered.atMs <= RENEWAL_MS;
    const times = history.action === action && history.form === form ? history.times + 1 : 1;
    history.isRenewal = isAtOnce && (history.isRenewal || last.asked.action < action);
    history.isLongPoll ||= isAtOnce && isUnprompted && last.answered.atMs - last.asked.atMs >= HELD_MS;
    history.isPoll ||= times > 1 && isUnprompted;
    Object.assign(history, { action, form, times, last: undefined });
    if (history.isRenewal || history.isLongPoll || NAMED_LONG_POLL.test(exchange.url)) return true;
    // A Refresh button asks for the same as the poll does, so the first is waited for.
    return times > 1 && (history.isPoll || (isInLoad && times >= LOAD_REPEATS));
  }

  answer(exchange: HttpExchange, asked: Stamp, answered: Stamp): void {
    const history = this.#known.get(keyOf(exchange));
    if (history) history.last = { asked, answered };
  }
}
