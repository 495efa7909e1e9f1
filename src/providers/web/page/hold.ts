import type { NodeSummary } from '../../../apps/model/node.ts';
import { MAX_CANDIDATES, nearMisses, reobserve } from '../../../apps/model/refusals.ts';
import { type Criteria, type Selector, select } from '../../../apps/model/selector.ts';
import { stableSelector } from '../../../apps/model/stable-selector.ts';
import { shorten } from '../../../apps/model/text.ts';
import { TillerError } from '../../../core/errors.ts';
import type { Holding } from '../input-api.ts';
import type { ElementSlot, FindOptions, FindResult, PageResult } from '../page-api.ts';
import { summaryOf } from './describe.ts';
import { closest, cssName, focusedElement } from './dom.ts';
import { editorInputAround, surfaceOf } from './editors.ts';
import { CONTROL_ROLES, isControl } from './facts.ts';
import { ElementFingerprint } from './fingerprint.ts';
import { topPlacement } from './geometry.ts';
import { isInert } from './modal.ts';
import { childFrames } from './read.ts';
import { DomScreen } from './screen.ts';
import { frameIdOf } from './survey.ts';

/** Ids that a framework counts up or makes at random are different in the next run. */
const GENERATED = /\d{3,}|^:|^[_«]r/;

/** The element that an action has chosen, as it was when it was chosen. */
export class HeldElement {
  readonly summary: NodeSummary;
  readonly standIns: Element[];
  /** What takes its keys, where that is another element. */
  field: Element | undefined;
  readonly #fingerprint: ElementFingerprint;
  readonly #text: string | null;

  constructor(
    screen: DomScreen,
    readonly element: Element,
    /** It was chosen as what lies at a point. */
    readonly isAtPoint = false,
  ) {
    this.summary = summaryOf(screen, element);
    // An editor has controls of its own, such as a search box.
    const isOfControl = isControl(element) || Boolean(element.closest('label')?.control);
    this.field = isOfControl ? undefined : editorInputAround(element);
    this.standIns = [...screen.standInsOf(element), ...(this.field ? [this.field] : [])];
    this.#fingerprint = new ElementFingerprint(element);
    this.#text = this.#ownText();
  }

  /** What is seen of it. An editor's input is hidden, and follows the caret. */
  get drawn(): Element {
    return surfaceOf(this.element) ?? this.element;
  }

  get unchanged(): boolean {
    return this.#fingerprint.holdsFor(this.element) && this.#ownText() === this.#text;
  }

  #ownText(): string | null {
    return ['button', 'link'].includes(this.summary.role) ? this.element.textContent : null;
  }
}

const slots: Partial<Record<ElementSlot, HeldElement>> = {};

export function held(slot: ElementSlot = 'selector'): HeldElement {
  const found = slots[slot];
  if (!found) throw reobserve('The page was replaced.');
  return found;
}

/** Holds an element that no selector named. */
export function hold(screen: DomScreen, element: Element, as: 'point' | 'focus'): Holding<never> {
  slots.selector = new HeldElement(screen, element, as === 'point');
  return { element: slots.selector.summary, cssName: shorten(cssName(element), 100) };
}

export function holdFocus(screen: DomScreen): PageResult<'holdFocus'> {
  const focused = focusedElement();
  if (!focused || (focused === document.body && !document.body.isContentEditable)) {
    const message = 'No field has the focus, and nothing was typed. Tap a field first, or give a selector.';
    throw new TillerError('target_not_editable', message);
  }
  const frameId = frameIdOf(focused);
  return frameId ? { frameId } : hold(screen, focused, 'focus');
}

function refsOf({ nodeRef, within }: Selector): string[] {
  return [nodeRef, within?.nodeRef, within?.ancestor?.nodeRef].flatMap((ref) => ref ?? []);
}

/** `whole` is the latest screen of the whole page, among whose elements a stable selector must be the only match. */
export function find(screen: DomScreen, whole: DomScreen, selector: Selector, options: FindOptions): FindResult {
  const dead = refsOf(selector).find((ref) => !screen.resolve(ref));
  if (dead) throw reobserve(`The element ${dead} has gone from the page, or no longer stands for the same thing.`);
  const selection = select(screen, selector);
  const { scopes = [] } = selection;
  // What lies behind a modal dialog is no rival to what is in it.
  const reachable = selection.matches.length > 1 ? selection.matches.filter((match) => !isInert(match)) : [];
  const matches = reachable.length > 0 ? reachable : selection.matches;
  const only = matches.length === 1 ? matches[0] : undefined;
  slots[options.slot] = only && new HeldElement(screen, only);
  const list = (elements: Element[]) => elements.slice(0, MAX_CANDIDATES).map((element) => summaryOf(screen, element));
  const needsStable = only && options.forReplay && refsOf(selector).length > 0;
  return {
    count: matches.length,
    matches: list(matches),
    scopeCount: scopes.length,
    scopes: scopes.length > 1 ? list(scopes) : [],
    frames: childFrames(screen, topPlacement(), scopes),
    stable: needsStable ? stableSelector(whole, only, structuralNames(only)) : undefined,
  };
}

export function explainMiss(screen: DomScreen, selector: Selector): PageResult<'explainMiss'> {
  const { within, ...criteria } = selector;
  const missed = within && select(screen, selector).scopes?.length === 0 ? within : criteria;
  const candidates = nearMisses(screen, missed, (node) => CONTROL_ROLES.has(screen.fact(node, 'role')));
  return {
    candidates: candidates.map((element) => summaryOf(screen, element)),
    hidden: select(new DomScreen({ hiddenToo: true }), selector).matches.length,
  };
}

function structuralNames(element: Element): Criteria[] {
  const hasId = (at: Element) => at.id !== '' && !GENERATED.test(at.id);
  const name = element.getAttribute('name');
  const kind = [element.localName, ...[...element.classList].slice(0, 1).map(CSS.escape)].join('.');
  const steps: string[] = [];
  const start = closest(element, (at) => {
    if (hasId(at) || !at.parentElement) return true;
    steps.unshift(`${at.localName}:nth-child(${[...at.parentElement.children].indexOf(at) + 1})`);
    return false;
  });
  const path = [start && hasId(start) ? `#${CSS.escape(start.id)}` : start?.localName, ...steps].join(' > ');
  return [kind, name ? `${element.localName}[name="${CSS.escape(name)}"]` : [], path].flat().map((css) => ({ css }));
}
