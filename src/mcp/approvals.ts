import { type InputRequiredResult, inputRequired, type ServerContext } from '@modelcontextprotocol/server';
import { approvalWaitOf } from '../command/consent.ts';
import { isRecord, type JsonObject, parseJson } from '../core/json.ts';
import type { MailboxClient } from '../mailbox/client.ts';
import { ownIdentity } from '../process/identity.ts';
import { answerIn, formFor } from './approval-form.ts';
import type { FormHabits } from './client-forms.ts';
import type { ToolReply } from './results.ts';

/** Even a call that asks for no wait must learn whether its form was dismissed unseen. */
const MIN_WAIT_MS = 1000;

/** On the older protocol a form outlasts its call, so that a person who is slow can still answer it. */
const FORM_MS = 3600_000;

const KEY = 'approval';

/** One tool call, which may be attempted again. */
export interface AskedCall {
  args: JsonObject;
  forms: FormHabits | undefined;
  request: ServerContext['mcpReq'];
  attempt(canAsk: boolean): Promise<ToolReply>;
}

/** What came of a form. A request stays open when its form is `dismissed`. */
type Outcome = 'answered' | 'dismissed' | 'unseen';

interface Form {
  id: string;
  askedAt: number;
}

/** Puts the runtime's requests for approval to the person, in their client, and makes the call again after the answer. */
export class ClientApprovals {
  /** On the newer protocol: forms that went out as a result, by a token that only the client gets. */
  readonly #sent = new Map<string, Form>();
  /** On the older one: forms that are open, by their request's id. */
  readonly #open = new Map<string, { outcome: Promise<Outcome>; close: AbortController }>();

  constructor(private readonly mailbox: MailboxClient) {}

  async serve(call: AskedCall): Promise<ToolReply | InputRequiredResult> {
    const { request, attempt } = call;
    if (!call.forms) return attempt(false);
    const token = String(request.requestState());
    const sent = this.#sent.get(token);
    this.#sent.delete(token);
    let last = sent && { id: sent.id, outcome: await this.#settle(sent, request.inputResponses?.[KEY], call) };
    for (;;) {
      const reply = await attempt(last?.outcome !== 'unseen');
      const id = pendingIn(reply);
      if (id === undefined || id === last?.id || last?.outcome === 'unseen') return reply;
      const approval = await this.#call('approval.wait', { id });
      if (!approval.ok) return reply;
      if (request.envelope) {
        const requestState = crypto.randomUUID();
        this.#sent.set(requestState, { id, askedAt: Date.now() });
        return inputRequired({ inputRequests: { [KEY]: inputRequired.elicit(formFor(approval)) }, requestState });
      }
      last = { id, outcome: await this.#elicit(id, approval, call) };
    }
  }

  /** Resolves at the first answer from anywhere, or when the call's wait is over. */
  async #elicit(id: string, approval: JsonObject, call: AskedCall): Promise<Outcome> {
    const { request, args } = call;
    const form = this.#open.get(id) ?? this.#show(id, approval, call);
    const stopWaiting = new AbortController();
    const signal = AbortSignal.any([request.signal, stopWaiting.signal]);
    const wait_ms = Math.max(approvalWaitOf(args), MIN_WAIT_MS);
    const elsewhere = this.#call('approval.wait', { id, wait_ms }, signal).then(({ status }): Outcome => {
      if (status === 'pending' && !request.signal.aborted) return 'dismissed';
      if (!stopWaiting.signal.aborted) form.close.abort();
      return 'answered';
    });
    return Promise.race([form.outcome, elsewhere]).finally(() => stopWaiting.abort());
  }

  #show(id: string, approval: JsonObject, call: AskedCall) {
    const close = new AbortController();
    const askedAt = Date.now();
    const outcome = call.request
      .send({ method: 'elicitation/create', params: formFor(approval) }, { signal: close.signal, timeout: FORM_MS })
      .then(
        (response) => this.#settle({ id, askedAt }, response, call),
        () => (close.signal.aborted ? 'dismissed' : this.#settle({ id, askedAt }, undefined, call)),
      )
      .finally(() => this.#open.delete(id));
    this.#open.set(id, { outcome, close });
    return { outcome, close };
  }

  /** Passes on what the client sent back. An answer that comes second is refused, and the next attempt meets the first. */
  async #settle({ id, askedAt }: Form, response: unknown, { forms }: AskedCall): Promise<Outcome> {
    const { action, withinMs = 0 } = forms?.unseen ?? {};
    const isQuick = Date.now() - askedAt < withinMs;
    if (isQuick && (!isRecord(response) || response.action === action)) {
      await this.#call('approval.unseen', { id });
      return 'unseen';
    }
    const answer = answerIn(response);
    if (answer) await this.#call(answer.command, { id, ...answer.args });
    return answer ? 'answered' : 'dismissed';
  }

  /** These speak for the person, whose words the client gave. No tool call leads here with words of the model's. */
  async #call(command: string, args: JsonObject, signal?: AbortSignal): Promise<JsonObject> {
    const reply = parseJson(
      await this.mailbox.call({ command, args, origin: 'person', process: ownIdentity() }, signal).catch(() => ''),
    );
    return isRecord(reply) ? reply : {};
  }
}

/** The request that a reply waits for, unless the runtime has done the waiting. */
function pendingIn({ text, isError }: ToolReply): string | undefined {
  const reply = isError && text.includes('"approval_pending"') ? parseJson(text) : undefined;
  const failure = isRecord(reply) && isRecord(reply.value) ? reply.value : reply;
  const isAsked = isRecord(failure) && failure.error === 'approval_pending' && !failure.waited;
  return isAsked ? String(failure.approval_id) : undefined;
}
