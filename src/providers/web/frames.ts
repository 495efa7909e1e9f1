import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Protocol } from 'devtools-protocol';
import { type CdpSession, ProtocolError } from '../../browser/cdp.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { Document, DocumentGone } from './document.ts';
import { PASSWORD_BINDING, type PasswordReport } from './page-api.ts';

const WORLD = 'tiller';
const PAGE_CODE = readFileSync(join(__dirname, 'page.js'), 'utf8');
const TIMER_HOOKS = readFileSync(join(__dirname, 'timer-hooks.js'), 'utf8');
const LISTENER_PROBE = readFileSync(join(__dirname, 'listener-probe.js'), 'utf8');

let documentCount = 0;

/** a, b, ... z, aa, ab: no two documents get the same, so a reference can't be taken for another's. */
function nextPrefix(): string {
  let prefix = '';
  for (let rest = ++documentCount; rest > 0; rest = Math.floor((rest - 1) / 26)) {
    prefix = String.fromCharCode(97 + ((rest - 1) % 26)) + prefix;
  }
  return prefix;
}

/** The documents of one tab. A frame from another site lives in another process, and has a session of its own. */
export class FrameTree {
  /** The frames that show a PDF. Each arrival makes a new entry. */
  readonly pdfs = new Map<string, { frameId: string }>();
  readonly #documents = new Map<string, Document>();
  readonly #sessions = new Map<string, CdpSession>();

  get all(): Document[] {
    return [...this.#documents.values()];
  }

  follow(session: CdpSession, frameId: string): void {
    this.#sessions.set(frameId, session);
    session.on('Runtime.executionContextCreated', ({ context }) => {
      const owner: unknown = context.auxData?.frameId;
      if (context.name !== WORLD || typeof owner !== 'string') return;
      this.#documents.set(owner, new Document(session, owner, context, nextPrefix()));
    });
    session.on('Runtime.executionContextDestroyed', ({ executionContextUniqueId }) => {
      this.#forget(({ context }) => context.uniqueId === executionContextUniqueId);
    });
    session.on('Runtime.executionContextsCleared', () => this.#forget((document) => document.session === session));
    this.#followPdfs(session);
    session.tell('Page.enable');
    session.tell('Page.addScriptToEvaluateOnNewDocument', {
      source: PAGE_CODE,
      worldName: WORLD,
      runImmediately: true,
    });
    session.tell('Page.addScriptToEvaluateOnNewDocument', { source: TIMER_HOOKS, runImmediately: true });
    session.tell('Page.addScriptToEvaluateOnNewDocument', {
      source: LISTENER_PROBE,
      includeCommandLineAPI: true,
      runImmediately: true,
    });
    session.on('Runtime.bindingCalled', ({ name, payload }) => {
      if (name !== PASSWORD_BINDING) return;
      // Only our own world has the binding.
      const { value, draft }: PasswordReport = JSON.parse(payload);
      hostPasswords.add(value, draft);
    });
    session.tell('Runtime.addBinding', { name: PASSWORD_BINDING, executionContextName: WORLD });
  }

  unfollow(session: CdpSession): void {
    this.#forget((document) => document.session === session);
    for (const [frameId, owner] of this.#sessions) {
      if (owner !== session) continue;
      this.#sessions.delete(frameId);
      this.pdfs.delete(frameId);
    }
  }

  sessionOf(frameId: string): CdpSession | undefined {
    return this.#sessions.get(frameId);
  }

  /** The document that gave out this reference, while it lasts. */
  ownerOf(nodeRef: string): Document | undefined {
    const prefix = /^[a-z]+(?=\d+$)/.exec(nodeRef)?.[0];
    return this.all.find((document) => document.prefix === prefix);
  }

  async document(frameId: string, parent?: Document): Promise<Document> {
    const session = this.#sessions.get(frameId) ?? parent?.session;
    // A frame that has never run a script has no world yet.
    if (session && this.#documents.get(frameId)?.session !== session) await this.#install(session, frameId);
    const document = this.#documents.get(frameId);
    if (!document) throw new DocumentGone();
    document.parent = parent;
    return document;
  }

  async #install(session: CdpSession, frameId: string): Promise<void> {
    try {
      const { executionContextId } = await session.send('Page.createIsolatedWorld', { frameId, worldName: WORLD });
      await session.send('Runtime.evaluate', { expression: PAGE_CODE, contextId: executionContextId });
    } catch (error) {
      throw error instanceof ProtocolError ? new DocumentGone() : error;
    }
  }

  #followPdfs(session: CdpSession): void {
    const note = ({ frame: { id, mimeType }, childFrames = [] }: Protocol.Page.FrameTree) => {
      if (mimeType === 'application/pdf') this.pdfs.set(id, { frameId: id });
      else this.pdfs.delete(id);
      childFrames.forEach(note);
    };
    session.on('Page.frameNavigated', ({ frame }) => {
      if (!frame.parentId) this.pdfs.clear();
      note({ frame });
    });
    session.on('Page.frameDetached', ({ frameId, reason }) => reason === 'remove' && this.pdfs.delete(frameId));
    // A tab of a joined browser may show one already.
    session.send('Page.getFrameTree').then(
      ({ frameTree }) => this.pdfs.size === 0 && note(frameTree),
      () => {},
    );
  }

  #forget(isGone: (document: Document) => boolean): void {
    for (const [frameId, document] of this.#documents) if (isGone(document)) this.#documents.delete(frameId);
  }
}
