// A name for a button that shows only a picture, from whatever its markup gives away.

import { collapse } from '../../../apps/model/text.ts';

const MAX_PARTS = 8;
const MAX_GUESS_LENGTH = 40;

const TOOLTIPS = [
  ...['title', 'data-tooltip', 'data-tooltip-content', 'data-tippy-content', 'data-tip'],
  ...['data-title', 'data-original-title', 'data-bs-title', 'data-bs-original-title', 'data-label'],
];
const PURPOSES = ['data-action', 'data-command', 'data-cmd', 'data-name'];

/** Such as `fa-trash`, `ag-icon-filter` and `closeIcon`. */
const ICON_CLASSES = [
  /^(?:fa|bi|bx[sl]?|mdi|la|ph|pi|ri|ti|lucide|feather|\w*icon(?:-tabler)?)-(.+)$/,
  /-icon-(.+)$/,
  /([A-Z]?[a-z]+)(?:-icon|_icon|Icon)$/,
];

/** These say how an icon is drawn, and not what it shows. */
const STYLE_WORDS =
  /^(solid|regular|light|thin|bold|fill|duotone|brands|outlined?|fw|spin|\d*x[sl]?|sm|md|lg|small|medium|large|\d+(px)?|svg|font|button|btn|only|wrapper|container|root|start|end|left|right|with|has|tabler|(size|modifier|color)\b.*)$/;

const VERBS =
  /\b(close|dismiss|delete|remove|clear|edit|add|copy|search|filter|sort|menu|more|settings|next|prev(ious)?|back|play|pause|expand|collapse|toggle|refresh|download|upload|share|help|zoom (in|out)|star|like|drag|resize)\b/;

const wordsOf = (name: string) =>
  collapse(name.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[-_]/g, ' ')).toLowerCase();

function firstOf(parts: Element[], read: (part: Element) => string | null | undefined): string {
  for (const part of parts) {
    const name = read(part);
    if (name) return name;
  }
  return '';
}

const attribute = (part: Element, names: string[]) => names.map((name) => part.getAttribute(name)).find(Boolean);

export const tooltipOf = (element: Element) => attribute(element, TOOLTIPS);

export function iconNameOf(element: Element): string {
  const parts = [element, ...[...element.querySelectorAll('*')].slice(0, MAX_PARTS)];
  const tooltip = firstOf(parts, tooltipOf);
  if (tooltip) return tooltip;
  const guess =
    firstOf(parts.toReversed(), pictureOf) ||
    wordsOf(/\w[\w-]*$/.exec(attribute(element, PURPOSES) ?? '')?.[0] ?? '') ||
    firstOf(parts, (part) => VERBS.exec(wordsOf(`${part.id} ${part.getAttribute('class') ?? ''}`))?.[0]);
  return guess.length <= MAX_GUESS_LENGTH ? guess : '';
}

/** What an icon set calls the picture. */
function pictureOf(part: Element): string | undefined {
  const classes = [...part.classList];
  const source = part.matches('use, img') ? attribute(part, ['href', 'xlink:href', 'src']) : undefined;
  const names = [
    attribute(part, ['data-icon', 'data-lucide', 'data-feather', 'icon'])?.split(':').at(-1),
    part.localName.endsWith('-icon') ? part.getAttribute('name') : undefined,
    /^(\w+)Icon$/.exec(part.getAttribute('data-testid') ?? '')?.[1],
    source?.startsWith('data:')
      ? undefined
      : /([a-z][a-z_-]*)(?:\.\w+)?$/i.exec(source?.match(/[^/#]*$/)?.[0] ?? '')?.[1],
    ...ICON_CLASSES.flatMap((pattern) => classes.map((name) => pattern.exec(name)?.[1])),
    // Semantic UI spells it out, as in `trash alternate icon`.
    part.localName === 'i' && classes.includes('icon')
      ? classes.filter((name) => name !== 'icon').join(' ')
      : undefined,
  ];
  return names
    .map((name) => wordsOf(name ?? '').replace(/^icon | icon$/, ''))
    .find((name) => name && !STYLE_WORDS.test(name));
}
