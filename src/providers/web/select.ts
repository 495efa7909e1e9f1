import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import { nameOf } from '../../apps/model/node.ts';
import { comparable, shorten } from '../../apps/model/text.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { TillerError } from '../../core/errors.ts';
import type { DrawnList, ListedOption } from './choice-api.ts';
import { ifGone, pressKeys } from './keyboard.ts';
import type { Located } from './locate.ts';
import { tap } from './pointer.ts';
import { settle } from './settle.ts';
import type { TabAction } from './tab-action.ts';
import { inputText } from './typing.ts';

/** How long a list is given to unfold. */
const UNFOLD_MS = 500;

export async function select(call: TabAction, { selector, value }: ActionOf<'select'>): Promise<void> {
  const located = await call.locate(selector);
  const names = [value].flat();
  if ((await call.ask(located.document, 'beginChoice')) === 'native') return setSelect(call, located, names);
  // The clicks on its parts are steps of this action, and a replay needs only the selector of the whole.
  const { element, stable } = call.outcome;
  try {
    await new DrawnSelect(call, located, names).choose();
  } finally {
    Object.assign(call.outcome, { element, stable });
  }
}

const isAmong = (texts: string[], text: string) => texts.map(comparable).includes(comparable(text));

const replaced = (actual: string[]) =>
  new Answered('input_mismatch', 'The option was chosen, and the page put another in its place.', { actual });

async function setSelect(call: TabAction, located: Located, names: string[]): Promise<void> {
  const { document } = located;
  await call.aim(located, { enabled: true });
  await call.ask(document, 'choose', names, 'check');
  const wanted = await call.send('choosing', () => document.ask('choose', names, 'apply'));
  call.readBack = async () => {
    const actual = await call.ask(document, 'chosen').catch((error) => ifGone(error, wanted));
    call.outcome.result = { selected: actual };
    if (actual.join('\0') !== wanted.join('\0')) throw replaced(actual);
  };
}

/** Works a list that the page draws as a person does, with clicks and keys that are each checked as they arrive. */
class DrawnSelect {
  readonly #chosen: string[] = [];
  /** What its search box held before anything was typed there. */
  #formerText: string | undefined;

  constructor(
    private readonly call: TabAction,
    private readonly located: Located,
    private readonly names: string[],
  ) {}

  async choose(): Promise<void> {
    const { call, names } = this;
    let list = await this.#open();
    const { isMultiple } = list;
    if (names.length !== 1 && !isMultiple) await this.#refuse('input_refused', 'takes exactly one option.');
    for (const [index, name] of names.entries()) {
      if (index > 0) list = await this.#open();
      const token = list.tokens.find((text) => isAmong([name], text));
      if (token && !list.matches[index]?.length) {
        this.#chosen.push(token);
        continue;
      }
      const option = await this.#find(index, list);
      if (!isMultiple || !option.isChosen) await this.#tap(option.nodeRef);
      this.#chosen.push(option.text);
      this.#formerText = undefined;
    }
    if (isMultiple) {
      list = await this.#open();
      for (let left = list.unwanted.length; left > 0 && list.unwanted[0]; left--) {
        await this.#tap(list.unwanted[0].nodeRef);
        list = await this.#open();
      }
    }
    // A choice may load another page, or raise a dialog.
    await settle(call, call.document);
    await this.#close().catch((error) => ifGone(error, undefined));
    const isMarked = isMultiple && list.unwanted.length === 0 && list.matches.every(([it]) => it?.isChosen);
    const others = [...list.unwanted.map(({ text }) => text), ...list.tokens];
    const kept = [...new Set(others)].filter((text) => !isAmong(this.#chosen, text));
    call.readBack = () => this.#readBack(isMarked, kept);
  }

  async #readBack(isMarked: boolean, kept: string[]): Promise<void> {
    const { call, located } = this;
    const taken = { verdict: 'taken', shown: '' };
    const { verdict, shown } = await call
      .ask(located.document, 'readChoice', this.#chosen)
      .catch((error) => ifGone(error, taken));
    if (kept.length > 0) {
      const message = `The ${nameOf(located.element)} still has ${JSON.stringify(kept)} too. Remove each by its own button.`;
      throw new Answered('input_mismatch', message, { actual: [...this.#chosen, ...kept] });
    }
    if (verdict === 'other' && !isMarked) throw replaced([shown]);
    call.outcome.result = { selected: this.#chosen };
    if (verdict === 'taken' || isMarked) return;
    const now = shown ? `shows ${JSON.stringify(shorten(shown, 100))}` : 'does not show it';
    call.warn('input_unverified', `The option was clicked, and the ${nameOf(located.element)} ${now}.`);
  }

  #read(): Promise<DrawnList> {
    return this.call.ask(this.located.document, 'readList', this.names);
  }

  async #open(): Promise<DrawnList> {
    const { call, located } = this;
    if (call.attempt.stage !== 'untouched') await call.ask(located.document, 'stillness', UNFOLD_MS);
    const list = await this.#read();
    if (list.isOpen) return list;
    await this.#tap(await call.ask(located.document, 'chooserRef'));
    await call.ask(located.document, 'stillness', UNFOLD_MS);
    const opened = await this.#read();
    return opened.isOpen || opened.searchBox ? opened : this.#settled();
  }

  /** Options may come from a server, or after a pause in the typing. */
  async #settled(): Promise<DrawnList> {
    await settle(this.call, this.located.document);
    return this.#read();
  }

  async #find(index: number, shown: DrawnList): Promise<ListedOption> {
    const name = this.names[index] ?? '';
    const has = ({ matches }: DrawnList) => Boolean(matches[index]?.length);
    let list = has(shown) ? shown : await this.#settled();
    const offered = list.names;
    if (!has(list) && list.searchBox) {
      this.#formerText = list.searchBox.value;
      await this.#type(list.searchBox.nodeRef, name);
      list = await this.#settled();
    }
    const [option, ...others] = list.matches[index] ?? [];
    const quoted = JSON.stringify(name);
    if (!option) {
      const texts = list.names.length > 0 ? list.names : offered;
      const problem = texts.length > 0 ? `shows no option ${quoted}.` : 'showed no options when it was opened.';
      return this.#refuse('target_not_found', problem, texts);
    }
    const texts = [option, ...others].map(({ text }) => text);
    if (others.length > 0)
      return this.#refuse('target_ambiguous', `has ${texts.length} options ${quoted}. Open it, and tap one.`, texts);
    return option.isDisabled ? this.#refuse('target_disabled', `has its option ${quoted} disabled.`) : option;
  }

  /** Leaves the control as it was found, as far as it can. */
  async #refuse(code: ErrorCode, problem: string, texts?: string[]): Promise<never> {
    const { searchBox } = await this.#read();
    if (searchBox && this.#formerText !== undefined) await this.#type(searchBox.nodeRef, this.#formerText);
    await this.#close();
    await settle(this.call, this.located.document);
    const before = this.#chosen.length > 0 ? `Only ${JSON.stringify(this.#chosen)} was chosen.` : 'Nothing was chosen.';
    const candidates = texts?.map((text) => ({ role: 'option', text }));
    throw new TillerError(code, `The ${nameOf(this.located.element)} ${problem} ${before}`, { candidates });
  }

  /** Escape goes only to an open list, since it would otherwise close the dialog around it. */
  async #close(): Promise<void> {
    const { call, located } = this;
    if (call.tab.dialog || call.tab.navigating) return;
    await call.ask(located.document, 'stillness', UNFOLD_MS);
    const { isOpen, dropsDown } = await this.#read();
    if (!isOpen || !dropsDown) return;
    await pressKeys(call, ['Escape']);
    call.attempt.confirm();
  }

  async #tap(nodeRef: string): Promise<void> {
    const { warnings, attempt } = this.call;
    const known = warnings.length;
    await tap(this.call, { selector: { nodeRef } });
    attempt.confirm();
    // That a list opens or chooses on the press is no news, since the choice is read back.
    warnings.splice(known);
  }

  async #type(nodeRef: string, value: string): Promise<void> {
    await inputText(this.call, { action: 'inputText', selector: { nodeRef }, value, keystrokes: true });
    this.call.attempt.confirm();
    this.call.readBack = undefined;
  }
}
