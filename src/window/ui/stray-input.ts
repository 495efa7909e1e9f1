// A click or a key can remove its control and bring another to the same place. The rest of that gesture, such as the
// second half of a double click or the repeats of a held key, was aimed at nothing that is there now, and is dropped.
import { blockOf } from './block-views.ts';
import { isCommandInput } from './post.ts';

/** The longest pause within a double click or a double key press, unless the system allows a longer one. */
const DOUBLE_MS = 500;
/** Nobody sees a control arrive under a resting pointer, and means to click it, in less. */
const REACTION_MS = 400;
/** A click on a request's card that has only just come or moved was aimed at something else, wherever the pointer was. */
const CARD_MS = 800;
const JITTER_PIXELS = 6;

/** These only move about, so a held key may repeat them. */
const NAVIGATION = /^(?:(?:tab|block)\.(?:next|prev)|tab\.move-|font\.|find\.|terminal\.prompt-)/;
/** People click these several times in a row, and nothing is lost by it. */
const REPEATABLE = /^(?:tab\.new|block\.(?:split|even)|page\.(?:back|forward|reload)|files\.go)/;

export const repeatsWhenHeld = (action: string) => NAVIGATION.test(action);

interface PressTarget {
  identity: string;
  /** A second press straight after the first is never meant. */
  actsOnce: boolean;
}

function controlOf(target: EventTarget | null): PressTarget {
  const element = target instanceof Element ? target.closest<HTMLElement>('[data-id]') : null;
  const { id, action = '', kind = '' } = element?.dataset ?? {};
  const actsOnce = ['button', 'item', 'link'].includes(kind) && !NAVIGATION.test(action) && !REPEATABLE.test(action);
  // The next hunk takes over the id of one that was put back, and only its action differs.
  return { identity: JSON.stringify([blockOf(element), id, actsOnce && action]), actsOnce };
}

type Point = Pick<MouseEvent, 'clientX' | 'clientY'>;

const isNear = (one: Point, other: Point) =>
  Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) <= JITTER_PIXELS;

/** Where the pointer rests, what is under it, and when a scene put that there. */
let rest: { point: Point; identity: string; arrivedAt: number } | undefined;
/** The last press of the main button. `identity` is of the control that its gesture began on. */
let press: { point: Point; at: number; identity: string; isStray: boolean } | undefined;
let lastKey:
  | { key: string; at: number; target: EventTarget | null; control: PressTarget; submits: boolean }
  | undefined;

/** Called after each scene is drawn. */
export function noteWhatIsUnderPointer(): void {
  if (!rest) return;
  const { identity } = controlOf(document.elementFromPoint(rest.point.clientX, rest.point.clientY));
  if (identity !== rest.identity) rest = { ...rest, identity, arrivedAt: performance.now() };
}

/** Where each card is, scrolling apart, and since when. */
let cards = new Map<Element, { place: string; since: number }>();

/** Called after each scene is drawn. */
export function noteWhereCardsAre(): void {
  const noted = [...document.querySelectorAll<HTMLElement>('.approval')].map((card) => {
    const place = `${card.offsetTop} ${card.offsetHeight}`;
    const known = cards.get(card);
    return [card, known?.place === place ? known : { place, since: performance.now() }] as const;
  });
  cards = new Map(noted);
}

function isOnMovedCard({ target, timeStamp }: MouseEvent): boolean {
  const card = target instanceof Element && target.closest('button')?.closest('.approval');
  return card ? timeStamp - (cards.get(card)?.since ?? timeStamp) < CARD_MS : false;
}

function onMove(event: PointerEvent): void {
  if (!rest || !isNear(rest.point, event))
    rest = { point: event, identity: controlOf(event.target).identity, arrivedAt: Number.NEGATIVE_INFINITY };
}

function isStrayPress(event: MouseEvent): boolean {
  const { identity, actsOnce } = controlOf(event.target);
  const first = press && isNear(press.point, event) ? press : undefined;
  const isSecond = first && (event.detail > 1 || event.timeStamp - first.at < DOUBLE_MS);
  const hasJustArrived = rest && isNear(rest.point, event) && event.timeStamp - rest.arrivedAt < REACTION_MS;
  const isStray =
    isOnMovedCard(event) || (isSecond ? actsOnce || identity !== first.identity : actsOnce && hasJustArrived === true);
  press = { point: event, at: event.timeStamp, identity: isSecond ? first.identity : identity, isStray };
  return isStray;
}

function isStrayRelease(event: MouseEvent): boolean {
  // A click that a key makes has no count.
  if (!press || event.detail === 0) return false;
  press.at = event.timeStamp;
  const { identity, actsOnce } = controlOf(event.target);
  // The control may have changed while the button was down. A drag that ends over one still needs its release.
  return press.isStray || (event.type === 'click' && actsOnce && identity !== press.identity);
}

function isStrayKey({ key, repeat, target, timeStamp, isComposing }: KeyboardEvent): boolean {
  const first = lastKey?.key === key && !isComposing ? lastKey : undefined;
  if (first && ['Enter', ' ', 'Escape'].includes(key)) {
    const hasMoved = target !== first.target || controlOf(target).identity !== first.control.identity;
    const isSecond = first.submits && (repeat || timeStamp - first.at < DOUBLE_MS);
    if ((repeat && hasMoved) || isSecond) {
      first.at = timeStamp;
      return true;
    }
  }
  const control = controlOf(target);
  const isInPanel = target instanceof HTMLInputElement && target.closest('.panel') !== null;
  const submits = !isComposing && (key === 'Enter' ? control.actsOnce || isInPanel : key === ' ' && control.actsOnce);
  lastKey = { key, at: timeStamp, target, control, submits };
  return false;
}

/** It must listen before any control does. What a command does is never stray. */
export function dropStrayInput(): void {
  const drop = <Type extends keyof WindowEventMap>(type: Type, isStray: (event: WindowEventMap[Type]) => boolean) =>
    addEventListener(
      type,
      (event) => {
        if (isCommandInput() || !event.isTrusted || !isStray(event)) return;
        event.preventDefault();
        event.stopImmediatePropagation();
      },
      true,
    );
  addEventListener('pointermove', (event) => isCommandInput() || onMove(event), { capture: true, passive: true });
  document.documentElement.addEventListener('pointerleave', () => {
    rest = undefined;
  });
  drop('mousedown', (event) => event.button === 0 && isStrayPress(event));
  for (const type of ['mouseup', 'click', 'dblclick'] as const)
    drop(type, (event) => event.button === 0 && isStrayRelease(event));
  drop('keydown', isStrayKey);
}
