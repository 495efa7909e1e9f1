// Runs in an isolated world of every document: it sees the page's elements, and none of the page's scripts can see it.

import { isScreenQuery } from '../../../apps/model/provider.ts';
import { toFailure } from '../../../core/errors.ts';
import { PAGE_GLOBAL, type PageApi, type PageReply } from '../page-api.ts';
import { aim, isHovered, reveal, through } from './aim.ts';
import { choices } from './choices.ts';
import { choose, chosen, field, isInPassword, takesFiles } from './fields.ts';
import { topPlacement } from './geometry.ts';
import { arm, clicked, disarm, installGuard, landed } from './guard.ts';
import { explainMiss, find, held } from './hold.ts';
import { inputApi } from './input.ts';
import type { ScreenOptions } from './listing.ts';
import { activity, begin, end, isBlank, stillness } from './motion.ts';
import { coverPasswords, keepPasswordsCovered, reportPasswords, uncoverPasswords } from './passwords.ts';
import { pictureApi } from './picture.ts';
import { read } from './read.ts';
import { peekRef, usePrefix } from './refs.ts';
import { DomScreen } from './screen.ts';
import { scroll } from './scroll.ts';
import { frameIdOf, learn } from './survey.ts';

/** Thrown to have the host look at the elements that a script can't see into, and then ask again. */
const SURVEY: PageReply = { survey: true };

let unsurveyed: Element[] = [];
let latest: DomScreen | undefined;
let maySurvey = true;

function readScreen(options: ScreenOptions = {}): DomScreen {
  const screen = new DomScreen(options);
  if (maySurvey && screen.unsurveyed.length > 0) {
    unsurveyed = screen.unsurveyed;
    throw SURVEY;
  }
  if (!options.hiddenToo) latest = screen;
  return screen;
}

const areaOf = (name: string) => (name === 'local' ? localStorage : sessionStorage);

const api: PageApi = {
  ...{ aim, isHovered, arm, landed, clicked, disarm, begin, activity, stillness, isBlank },
  ...{ choose, chosen, takesFiles },
  ...inputApi(readScreen),
  ...{ reportPasswords, coverPasswords, uncoverPasswords, keepPasswordsCovered, isInPassword },
  ...pictureApi(readScreen),
  ...choices,
  read(query, placement = topPlacement()) {
    if (query.changes) end();
    return read(readScreen({ mayReuse: isScreenQuery(query) }), query, placement, query.within && held().element);
  },
  find(selector, options) {
    const { nodeRef, ...others } = selector;
    const { hiddenToo } = options;
    const referred = nodeRef !== undefined && Object.keys(others).length === 0 ? peekRef(nodeRef) : undefined;
    const screen = referred ? new DomScreen({ hiddenToo, only: referred }) : readScreen({ hiddenToo });
    return find(screen, latest ?? screen, selector, options);
  },
  explainMiss: (selector) => explainMiss(readScreen(), selector),
  through(frameId, ...rest) {
    const frame = latest?.frames.find((it) => frameIdOf(it) === frameId);
    return through(frame, ...rest);
  },
  reveal: () => reveal(held().element),
  scrollBy: scroll,
  storage: () =>
    ['local', 'session'].flatMap((area) => Object.entries(areaOf(area)).map(([key, value]) => ({ area, key, value }))),
  store(areas, key, value) {
    for (const area of areas.map(areaOf)) {
      if (key === undefined) area.clear();
      else if (value === undefined) area.removeItem(key);
      else area.setItem(key, value);
    }
  },
};

/** JSON text crosses to the host several times faster than an object does. */
function call(prefix: string, surveys: boolean, method: keyof PageApi, ...args: unknown[]): string | Promise<string> {
  const reply = (content: PageReply) => JSON.stringify(content);
  usePrefix(prefix);
  maySurvey = surveys;
  try {
    const result: unknown = Reflect.apply(api[method], api, args);
    return result instanceof Promise ? result.then((value) => reply({ value })) : reply({ value: result ?? null });
  } catch (error) {
    if (error instanceof DOMException) return reply({ refusal: { error: 'unsupported', message: error.message } });
    return reply(error === SURVEY ? SURVEY : { refusal: toFailure(error) });
  }
}

if (!Object.hasOwn(globalThis, PAGE_GLOBAL)) {
  installGuard();
  Object.defineProperty(globalThis, PAGE_GLOBAL, {
    value: {
      call,
      field,
      unsurveyed: () => unsurveyed,
      learn: (frameIds: (string | null)[], ...roots: ShadowRoot[]) => learn(unsurveyed, frameIds, roots),
    },
  });
}
