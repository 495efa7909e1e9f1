import { PASSWORD_BINDING, type PasswordReport } from '../page-api.ts';
import { focusedElement, seenRoots } from './dom.ts';

const SECRET_USES = ['password', 'one-time-code', 'cc-number', 'cc-csc'];
const SECRET_INPUTS = ['input[type=password i]', ...SECRET_USES.map((use) => `input[autocomplete*=${use}]`)].join();

/** After these a page may send a field off, show it, or leave, though it filled the field itself and with no event. */
const REPORT_ON = ['click', 'change', 'submit', 'formdata', 'beforeunload'];

const REMEMBERED_FIELDS = 20;

const DOTS = '-webkit-text-security';

/** The fields that are covered, and the page's own style for that. */
const covered = new Map<HTMLInputElement, string>();

/** The password fields, and what each was last seen to hold. One stays here when a Show button makes it plain. */
const fields = new Map<HTMLInputElement, { value: string; isDraft: boolean }>();

/** Also tells the host of a password field's text, so that it is masked wherever else it turns up. */
export const isSecret = (element: Element) => track(element, true);

/** A page may draw dots in a plain field. That takes a look at its style, so it is asked only as a field is typed in. */
export function isSecretOrDotted(field: Element): boolean {
  if (!(field instanceof HTMLInputElement)) return false;
  const isDotted = /disc|circle|square/.test(getComputedStyle(field).getPropertyValue(DOTS));
  if (isDotted) markSecret(field);
  return isSecret(field);
}

export function markSecret(field: Element): void {
  if (field instanceof HTMLInputElement && !fields.has(field)) fields.set(field, { value: '', isDraft: false });
}

/** Tells the host what every password field holds. */
export function reportPasswords(roots: readonly ParentNode[] = []): void {
  const found = [document, ...roots].flatMap((root) => [...root.querySelectorAll(SECRET_INPUTS)]);
  for (const field of new Set([...fields.keys(), ...found])) track(field, false);
  for (const field of [...fields.keys()].slice(0, -REMEMBERED_FIELDS)) if (!field.isConnected) fields.delete(field);
}

/** For a screenshot: draws dots in the fields that the page shows in plain, until `uncoverPasswords`. */
export function coverPasswords(): void {
  for (const field of fields.keys()) {
    // A recording can't wait for the page to show a field, or for it to be filled.
    if (keepers === 0 && (field.type === 'password' || field.value === '')) continue;
    if (!covered.has(field)) covered.set(field, field.style.getPropertyValue(DOTS));
    else if (field.style.getPropertyValue(DOTS) === 'disc') continue;
    field.style.setProperty(DOTS, 'disc', 'important');
  }
}

/** How many recordings show this document. */
let keepers = 0;
let watcher: MutationObserver | undefined;

/** For a recording: covers each field before the frame that would show it, until it is called with false. */
export function keepPasswordsCovered(isWanted: boolean): void {
  keepers += isWanted ? 1 : -1;
  watcher ??= new MutationObserver(coverAll);
  if (keepers > 0) {
    coverAll();
    return;
  }
  watcher.disconnect();
  uncoverPasswords();
}

function coverAll(): void {
  const roots = [...new Set([...seenRoots, ...[...fields.keys()].map((field) => field.getRootNode())])].filter(
    (root) => root instanceof ShadowRoot,
  );
  if ([...fields.keys()].some((field) => !field.isConnected))
    for (const root of [document, ...roots]) for (const field of root.querySelectorAll('input')) track(field, false);
  reportPasswords(roots);
  coverPasswords();
  for (const root of [document, ...roots])
    watcher?.observe(root, { subtree: true, childList: true, attributeFilter: ['type', 'autocomplete'] });
  for (const field of fields.keys()) watcher?.observe(field, { attributeFilter: ['style'] });
}

export function uncoverPasswords(): void {
  if (keepers > 0) return;
  for (const [field, own] of covered) {
    field.style.setProperty(DOTS, own);
    if (field.getAttribute('style') === '') field.removeAttribute('style');
  }
  covered.clear();
}

/** These listeners come before the page's own, so the host knows of a password before the page can log or send it. */
export function watchPasswords(): void {
  addEventListener('input', onInput, { capture: true });
  addEventListener('keydown', onKey, { capture: true });
  for (const type of REPORT_ON) addEventListener(type, reportAround, { capture: true });
}

function onInput(event: Event): void {
  for (const field of new Set([event.composedPath()[0], focusedElement()])) {
    if (field instanceof Element && isSecretOrDotted(field) && keepers > 0) coverPasswords();
  }
}

function onKey(event: KeyboardEvent): void {
  if (event.key === 'Enter') reportAround(event);
}

function reportAround(event: Event): void {
  reportPasswords(event.composedPath().filter((at) => at instanceof ShadowRoot));
}

function track(field: Element, isDraft: boolean): boolean {
  if (!(field instanceof HTMLInputElement)) return false;
  const isNamed = field.type === 'password' || SECRET_USES.some((use) => field.autocomplete.includes(use));
  const last = fields.get(field) ?? replacedBy(field) ?? (isNamed ? { value: '', isDraft } : undefined);
  if (!last) return false;
  const { value } = field;
  // Only a key's worth of change makes the earlier text a draft. A field that is cleared or refilled had a password.
  const isEdit = last.isDraft && value !== '' && Math.abs(value.length - last.value.length) <= 2;
  if (value !== last.value && value !== '') tellHost({ value, draft: isEdit ? last.value : undefined });
  fields.set(field, { value, isDraft: isDraft && (value !== last.value || last.isDraft) });
  return true;
}

/** Some Show buttons put a plain field in the password field's place. */
function replacedBy(field: HTMLInputElement) {
  for (const [old, last] of fields) {
    if (old.isConnected || !last.value || last.value !== field.value || old.name !== field.name) continue;
    fields.delete(old);
    return last;
  }
  return undefined;
}

function tellHost(report: PasswordReport): void {
  const binding: unknown = Reflect.get(globalThis, PASSWORD_BINDING);
  if (typeof binding === 'function') binding(JSON.stringify(report));
}
