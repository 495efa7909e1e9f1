// What goes into the outline of a screen, and of a list.
import type { UiNode } from '../../../apps/model/node.ts';
import type { OutlineNode, OutlineTree } from '../../../apps/model/outline-tree.ts';
import type { Query } from '../../../apps/model/provider.ts';
import { excerpt, shorten } from '../../../apps/model/text.ts';
import { maskKeys } from '../../../core/redaction/keys.ts';
import { describe } from './describe.ts';
import { isRendered } from './dom.ts';
import type { History } from './history.ts';
import { newsOffScreen } from './news.ts';
import { keyOf, outlineOf } from './outline.ts';
import type { DomScreen } from './screen.ts';
import { hasUndrawnRows } from './tables.ts';

/** A text of several lines is code or a log, of which a reader needs more than of a paragraph. */
const TEXT_LENGTH = { prose: 600, lines: 3000, match: 400, within: 30_000 };

/** When no more than this is off screen, it costs less to list it than to have it asked for. */
const SMALL_REST = 24;
const MAX_HEADINGS = 5;

/** The elements of the last screen's outline. */
let previous: Element[] = [];

export interface ScreenNodes {
  /** With their positions among all the nodes. */
  seen: Map<Element, number>;
  /** Those that take up room elsewhere, but for `far`, which is a count of those in rows that weren't read again. */
  off: Element[];
  far: number;
}

/** `described` has the nodes that the observation lists, with their texts cut short. */
export function screenOutline(
  screen: DomScreen,
  { seen, off, far }: ScreenNodes,
  described: Map<Element, UiNode>,
  history: History | undefined,
): OutlineTree {
  const news = newsOffScreen(screen, history?.news, (node) => seen.has(node));
  const isSmall = far + off.length <= SMALL_REST;
  const extra = [...news.listed, ...(isSmall ? off : submitButtons(seen, off)).filter((node) => screen.isShown(node))];
  const placed = extra.map((node) => [node, screen.nodes.indexOf(node)] as const).filter(([, index]) => index >= 0);
  const chosen = new Map([...seen, ...placed].filter(([node]) => !isOnlySpoken(node)).sort(([, a], [, b]) => a - b));
  const { roots, listed } = outlineOf(screen, {
    chosen,
    withRows: false,
    describe(element) {
      const known = described.get(element);
      if (known && ![known.text, known.value].some((text) => text?.endsWith('…'))) return known;
      const cut = (text: string) => (text.includes('\n') ? text : shorten(text, TEXT_LENGTH.prose));
      return withTexts(describe(screen, element, TEXT_LENGTH.lines), cut);
    },
  });

  const [earlier, now] = [new Set(previous), new Set(listed)];
  const away = previous.filter((it) => !now.has(it) && isRendered(it) && screen.isShown(it)).map(keyOf);
  previous = listed;
  const rest = isSmall ? [] : off.filter((node) => !now.has(node));
  const headings = rest.filter((node) => screen.entries.get(node)?.role === 'heading' && screen.isShown(node));
  const below = headings.filter((heading) => heading.getBoundingClientRect().top > 0);
  // What went from off screen is worth a word only when nothing else shows that the action did something.
  const isUnseen = history?.news.length === 0 && !history.gone.some((it) => earlier.has(it));
  return {
    roots,
    away,
    offScreen: {
      count: far + rest.length,
      headings: (below.length > 0 ? below : headings).slice(0, MAX_HEADINGS).map((it) => shorten(screen.text(it), 40)),
    },
    unlistedChanges: news.unlisted + (isUnseen ? history.gone.length : 0),
  };
}

/** The buttons off screen that send the forms whose fields are on it, so that filling one in needs no second look. */
function submitButtons(seen: Map<Element, number>, off: Element[]): Element[] {
  const fields = [...seen.keys()].filter((node) => node.matches('input, select, textarea'));
  return [...new Set(fields.map((field) => field.closest('form')))]
    .flatMap((form) => form?.querySelector(':is(button, [type=submit], [type=image]):default') ?? [])
    .filter((button) => off.includes(button));
}

/** What a page announces to screen readers, out of sight, repeats what it shows. */
const isOnlySpoken = (node: Element) => {
  const region = node.closest('[aria-live]');
  return region instanceof HTMLElement && region.offsetWidth === 1 && region.offsetHeight <= 1;
};

/** `covered` are all the nodes that the query covers, of which `chosen` are a page. */
export function listOutline(
  screen: DomScreen,
  { find, offset = 0 }: Query,
  covered: Element[],
  chosen: Map<Element, number>,
  scope: Element | undefined,
): OutlineTree {
  // Masked before it is cut, since the middle of a private key would not be known for one.
  const masked = find || offset || scope ? maskedTogether(screen) : undefined;
  const whole = (element: Element) => {
    const node = describe(screen, element, Number.POSITIVE_INFINITY);
    if (node.text) node.text = masked?.get(element) ?? node.text;
    return withTexts(node, maskKeys);
  };
  const [only] = scope && find === undefined && covered.length === 1 ? covered : [];
  const text = only && linesFrom({ ...whole(only), key: keyOf(only), index: 0 }, offset);
  if (text) return { roots: [text] };

  const cut = (text: string) =>
    find ? excerpt(text, find, TEXT_LENGTH.match) : shorten(text, scope ? TEXT_LENGTH.within : TEXT_LENGTH.lines);
  const { roots } = outlineOf(screen, {
    chosen,
    scope,
    withRows: find !== undefined,
    describe(element) {
      const node = withTexts(whole(element), cut);
      return element === only && only instanceof HTMLSelectElement
        ? { ...node, options: [...only.options].map(({ label }) => label) }
        : node;
    },
  });
  const lists = [...document.querySelectorAll('[aria-rowcount]')].filter(
    (it) => !scope || scope.contains(it) || it.contains(scope),
  );
  return { roots, hasUndrawnRows: lists.some(hasUndrawnRows) };
}

/** The nodes' texts, masked as one, where there is a private key. A code viewer gives each of its lines an element. */
function maskedTogether(screen: DomScreen): Map<Element, string> | undefined {
  const texts = screen.nodes.map((node) => screen.text(node));
  if (!texts.some((text) => text.includes('PRIVATE KEY'))) return undefined;
  const lines = maskKeys(texts.join('\n')).split('\n').values();
  const nextText = (text = '') => Array.from(text.split('\n'), () => lines.next().value).join('\n');
  return new Map(screen.nodes.map((node, at) => [node, nextText(texts[at])]));
}

/** A text of several lines that is all there is to list is paged by its lines. */
function linesFrom(node: OutlineNode, from: number): OutlineNode | undefined {
  const key = node.value ? 'value' : 'text';
  const all = node[key]?.split('\n') ?? [];
  if (all.length < 2 || from >= all.length) return undefined;
  return {
    ...node,
    [key]: shorten(all.slice(from).join('\n'), TEXT_LENGTH.within),
    lines: { from, total: all.length },
  };
}

function withTexts(node: UiNode, cut: (text: string) => string): UiNode {
  for (const key of ['text', 'value', 'label'] as const) if (node[key]) node[key] = cut(node[key]);
  return node;
}
