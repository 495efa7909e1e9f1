import type { Protocol } from 'devtools-protocol';
import { reobserve } from '../../apps/model/refusals.ts';
import { type CdpSession, ProtocolError } from '../../browser/cdp.ts';
import { TillerError } from '../../core/errors.ts';
import { describeException } from './console.ts';
import { PAGE_GLOBAL, type PageApi, type PageReply, type PageResult } from './page-api.ts';

/** Closed shadow roots can nest, and each level takes one survey. */
const MAX_SURVEYS = 6;

interface SerializedNode {
  value?: { localName: string; backendNodeId: number; mode?: string; shadowRoot?: SerializedNode | null };
}

/** The document went away while it was being asked. */
export class DocumentGone extends TillerError {
  constructor() {
    const { code, message } = reobserve('The page was replaced.');
    super(code, message);
  }
}

/** Our code in one document of one frame. */
export class Document {
  /** The document that frames it. Known once it has been reached from there. */
  parent: Document | undefined;

  constructor(
    readonly session: CdpSession,
    readonly frameId: string,
    readonly context: Pick<Protocol.Runtime.ExecutionContextDescription, 'id' | 'uniqueId'>,
    /** The letters that begin its references. */
    readonly prefix: string,
  ) {}

  async ask<Method extends keyof PageApi>(method: Method, ...given: Parameters<PageApi[Method]>) {
    for (let surveys = 0; ; surveys++) {
      const args = [this.prefix, surveys < MAX_SURVEYS, method, ...given].map((value) => ({ value }));
      const reply: PageReply = JSON.parse((await this.#call('call', args, { awaitPromise: true })).value);
      if ('refusal' in reply) throw TillerError.from(reply.refusal);
      // JSON leaves out a value that is undefined.
      if (!('survey' in reply)) return reply.value as PageResult<Method>;
      await this.#survey();
    }
  }

  /** For a request whose failure changes nothing. */
  tell(method: 'begin' | 'uncoverPasswords' | 'endPicture'): void {
    this.ask(method).catch(() => {});
  }

  /** The browser's handle on the held field. */
  async heldField(): Promise<string | undefined> {
    return (await this.#call('field', [])).objectId;
  }

  /** Tells the page code what only the browser knows: which frame an element holds, and its closed shadow root. */
  async #survey(): Promise<void> {
    const objectGroup = 'survey';
    const additionalParameters = { includeShadowTree: 'all', maxNodeDepth: 0 };
    const serializationOptions = { serialization: 'deep', maxDepth: 1, additionalParameters } as const;
    const { deepSerializedValue } = await this.#call('unsurveyed', [], { serializationOptions, objectGroup });
    const nodes: SerializedNode[] = deepSerializedValue?.value ?? [];
    const frameIds = nodes.map(async ({ value: node }) => {
      if (!node || !/^i?frame$/.test(node.localName)) return undefined;
      return (await this.session.send('DOM.describeNode', { backendNodeId: node.backendNodeId })).node.frameId;
    });
    const roots = nodes.map(async ({ value: node }) => {
      const { mode, backendNodeId } = node?.shadowRoot?.value ?? {};
      if (mode !== 'closed') return [];
      const request = { backendNodeId, executionContextId: this.context.id, objectGroup };
      return { objectId: (await this.session.send('DOM.resolveNode', request)).object.objectId };
    });
    // An element may have gone meanwhile, and the next look then no longer finds it.
    const [frames, found] = await Promise.all([
      Promise.all(frameIds.map((frameId) => frameId.catch(() => undefined))),
      Promise.all(roots.map((root) => root.catch(() => []))),
    ]);
    await this.#call('learn', [{ value: frames }, ...found.flat()]);
    this.session.tell('Runtime.releaseObjectGroup', { objectGroup });
  }

  async #call(name: string, args: Protocol.Runtime.CallArgument[], options = {}) {
    const functionDeclaration = `(...args) => ${PAGE_GLOBAL}.${name}(...args)`;
    const request = { functionDeclaration, uniqueContextId: this.context.uniqueId, arguments: args, ...options };
    const { result, exceptionDetails } = await this.session.send('Runtime.callFunctionOn', request).catch((error) => {
      const isGone = error instanceof ProtocolError || (this.parent && error.code === 'target_closed');
      throw isGone ? new DocumentGone() : error;
    });
    if (exceptionDetails) throw new Error(describeException(exceptionDetails));
    return result;
  }
}
