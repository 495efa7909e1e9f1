// Runs in an isolated world of every document: it sees the page's elements, and none of the page's scripts can see it.

import { isScreenQuery } from '../../../apps/model/provider.ts';
import { toFailure } from '../../../core/errors.ts';
import { PAGE_GLOBAL, type PageApi, type PageReply } from '../page-api.ts';
import { aim, isHovered, reveal, through } from './aim.ts';
import { focusedElement } from './dom.ts';
import { assign, choose, chosen, field, fileInput, focus, value } from './fields.ts';
import { boxOf, topPlacement, toTopBounds } from './geometry.ts';
import { arm, clicked, disarm, installGuard, landed } from './guard.ts';
import { explainMiss, find, held } from './hold.ts';
import { begin, end, quiet, scroll, stillness } from './motion.ts';
import { coverPasswords, isSecret, reportPasswords, uncoverPasswords, watchPasswords } from './passwords.ts';
import { read } from './read.ts';
import { refs } from './refs.ts';
import { DomScreen, type ScreenOptions } from './screen.ts';
import { frameIdOf, learn, SurveyNeeded } from './survey.ts';

let unsurveyed: Element[] = [];
let latest: DomScreen | undefined;
let maySurvey = true;

function readScreen(options: ScreenOptions = {}): DomScreen {
  const screen = new DomScreen(options);
  if (maySurvey && screen.unsurveyed.length > 0) throw new SurveyNeeded(screen.unsurveyed);
  if (!options.hiddenToo) latest = screen;
  return screen;
}

const areaOf = (name: string) => (name === 'local' ? localStorage : sessionStorage);

const api: PageApi = {
  read({ query, placement = topPlacement() }) {
    if (query.changes) end();
    return read(readScreen({ mayReuse: isScreenQuery(query) }), query, placement);
  },
  find(request) {
    const { nodeRef, ...others } = request.selector;
    const { hiddenToo } = request;
    const referred = nodeRef !== undefined && Object.keys(others).length === 0 ? refs.peek(nodeRef) : undefined;
    const screen = referred ? new DomScreen({ hiddenToo, only: referred }) : readScreen({ hiddenToo });
    return find(screen, latest ?? screen, request);
  },
  explainMiss: ({ selector }) => explainMiss(readScreen(), selector),
  aim,
  isHovered,
  through(request) {
    const frame = latest?.frames.find((it) => frameIdOf(it) === request.frameId);
    return through(frame, request);
  },
  reveal: () => reveal(held().element),
  box({ slot }) {
    const { element } = held(slot);
    element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
    return toTopBounds(topPlacement(), boxOf(element));
  },
  arm({ watch, forMs, clicks }) {
    if (watch !== 'nothing') begin();
    // `document.open` removes the listeners.
    watchPasswords();
    arm(watch, forMs, clicks);
  },
  landed,
  clicked,
  disarm,
  focus,
  value,
  reportPasswords: () => reportPasswords(),
  coverPasswords,
  uncoverPasswords,
  isInPassword: () => isSecret(focusedElement() ?? document.documentElement),
  assign,
  choose,
  chosen,
  fileInput,
  scrollBy: (request) => scroll(request.held ? held().element : undefined, request.by),
  begin,
  quiet: ({ maxMs }) => quiet(maxMs),
  stillness: ({ maxMs }) => stillness(maxMs),
  storage: () =>
    ['local', 'session'].flatMap((area) => Object.entries(areaOf(area)).map(([key, value]) => ({ area, key, value }))),
  store({ areas, key, value }) {
    for (const area of areas.map(areaOf)) {
      if (key === undefined) area.clear();
      else if (value === undefined) area.removeItem(key);
      else area.setItem(key, value);
    }
  },
};

/** JSON text crosses to the host several times faster than an object does. */
function call(prefix: string, method: keyof PageApi, request: never, surveys: boolean): string | Promise<string> {
  const reply = (content: PageReply) => JSON.stringify(content);
  refs.usePrefix(prefix);
  maySurvey = surveys;
  try {
    const result = api[method](request);
    return result instanceof Promise ? result.then((value) => reply({ value })) : reply({ value: result ?? null });
  } catch (error) {
    if (error instanceof DOMException) return reply({ refusal: { error: 'unsupported', message: error.message } });
    if (!(error instanceof SurveyNeeded)) return reply({ refusal: toFailure(error) });
    unsurveyed = error.elements;
    return reply({ survey: true });
  }
}

if (!Object.hasOwn(globalThis, PAGE_GLOBAL)) {
  installGuard();
  watchPasswords();
  Object.defineProperty(globalThis, PAGE_GLOBAL, {
    value: {
      call,
      field,
      unsurveyed: () => unsurveyed,
      learn: (frameIds: (string | null)[], ...roots: ShadowRoot[]) => learn(unsurveyed, frameIds, roots),
    },
  });
}
