import { closest, isInside } from './dom.ts';

let modals: { native: Element[]; isDeclared: boolean } | undefined;

/** Looked up once for each question that the host asks. */
function openModals(): NonNullable<typeof modals> {
  if (modals) return modals;
  const isDeclared = [...document.querySelectorAll('[aria-modal="true"]')].some((it) => it.checkVisibility());
  modals = { native: [...document.querySelectorAll('dialog:modal')], isDeclared };
  queueMicrotask(() => {
    modals = undefined;
  });
  return modals;
}

/** The page has put it out of use, as it does with all that is behind a modal dialog. */
export function isInert(element: Element): boolean {
  const { native, isDeclared } = openModals();
  if (native.length > 0) return !native.some((dialog) => isInside(element, dialog));
  const shutsOut = (at: Element) =>
    at.hasAttribute('inert') || (isDeclared && at.getAttribute('aria-hidden') === 'true');
  return closest(element, shutsOut) !== undefined;
}
