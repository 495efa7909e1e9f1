import type { Warning } from '../../apps/model/provider.ts';
import type { CdpSession } from '../../browser/cdp.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { type Document, DocumentGone } from './document.ts';
import type { ChildFrame, PageApi } from './page-api.ts';
import type { BrowserTab } from './tab.ts';

/** A stuck frame, such as an advert, must not take the page with it. */
const FRAME_MS = 2000;
const EACH_DOCUMENT_MS = 500;

/** One request's use of a tab. Each of its waits fails when a dialog stops the page, or the page crashes. */
export class TabCall {
  constructor(
    readonly tab: BrowserTab,
    readonly deadline: Deadline,
    readonly warnings: Warning[] = [],
  ) {}

  within(ms: number): TabCall {
    return new TabCall(this.tab, this.deadline.within(ms), this.warnings);
  }

  warn(code: string, message: string): void {
    this.warnings.push({ code, message });
  }

  /** False when time runs out first. */
  until(condition: () => boolean): Promise<boolean> {
    return this.deadline.until(this.tab.changed.subscribe, () => {
      if (condition()) return true;
      this.tab.assertUsable();
      return false;
    });
  }

  /** False when time runs out first, or `givesUp` holds. */
  async finishes(work: Promise<unknown>, givesUp = () => false): Promise<boolean> {
    let done = false;
    const finish = () => {
      done = true;
      this.tab.changed.fire();
    };
    work.then(finish, finish);
    await this.until(() => done || givesUp());
    return done;
  }

  async wait<T>(work: Promise<T>): Promise<T> {
    if (await this.finishes(work)) return work;
    const { message, details } = this.deadline.timeout();
    if (this.tab.navigating)
      throw new TillerError('page_loading', `${message} The server has not yet sent the next page.`, details);
    const why = `The page does not answer: a script of its own may be stuck, or the browser is. web-navigate with history "reload" stops the script, and web-close ends the browser.`;
    throw new TillerError('page_unresponsive', `${message} ${why}`, details);
  }

  readonly command: CdpSession['send'] = (method, ...params) => this.wait(this.tab.session.send(method, ...params));

  top(): Promise<Document> {
    const { tab } = this;
    tab.assertUsable();
    return this.wait(tab.start().then(() => tab.frames.document(tab.frameId)));
  }

  ask<Method extends keyof PageApi>(document: Document, method: Method, ...args: Parameters<PageApi[Method]>) {
    this.tab.assertUsable();
    return this.wait(document.ask(method, ...args));
  }

  /** The answers of all the documents. One that is stuck or going is not waited for. */
  askEach(method: 'reportPasswords' | 'coverPasswords' | 'isInPassword'): Promise<unknown[]> {
    const documents = this.tab.dialog || this.tab.navigating ? [] : this.tab.frames.all;
    return Promise.all(documents.map((document) => this.deadline.tryWithin(EACH_DOCUMENT_MS, document.ask(method))));
  }

  /** Does something in a child frame. One that is going away gives nothing, and one that is stuck a warning too. */
  async inFrame<T>(parent: Document, frame: ChildFrame, work: (call: TabCall, child: Document) => Promise<T[]>) {
    const call = this.within(FRAME_MS);
    try {
      return await work(call, await call.wait(this.tab.frames.document(frame.frameId, parent)));
    } catch (error) {
      this.tab.assertUsable();
      if (error instanceof DocumentGone || hasCode(error, 'target_closed')) return [];
      if (!call.deadline.expired || this.deadline.expired) throw error;
      this.warn('frame_unreadable', 'A frame is still loading or does not answer, and its contents are left out.');
      return [];
    }
  }
}
