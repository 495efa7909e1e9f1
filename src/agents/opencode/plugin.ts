// Runs inside opencode, which has plugins in place of hooks. It calls the hook commands as Claude Code would.
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import { BLOCK_VARIABLE } from '../../core/caller.ts';
import type { JsonObject } from '../../core/json.ts';
import { appClientOf } from '../hooks/app-client.ts';
import { mayBeGoalWork } from '../hooks/goal-work.ts';
import type { NOTE_KINDS } from '../report.ts';
import type { Hooks, Opencode, OpencodeEvent } from './api.ts';
import { Conversation } from './conversation.ts';
import { HookRunner } from './hook-runner.ts';

/** Undo has to be told when one of these tools has run. */
const CHANGES_FILES = /^(bash|write|edit|apply_patch)$|(os_(run|send_input)|window_(run|send))$/;

const TOAST_MS = 10_000;

/** opencode shows one toast at a time, and its own about a stopped prompt would replace an earlier one. */
const TOAST_DELAY_MS = 1000;

/** opencode may find the installed file in two of its folders. */
const started = new WeakSet<Opencode>();

/** What the installed file calls. */
export function start(launcher: string, opencode: Opencode): Partial<Hooks> {
  if (started.has(opencode)) return {};
  started.add(opencode);
  return new Plugin(new HookRunner(launcher, opencode.directory), opencode).hooks();
}

class Plugin {
  readonly #conversations = new Map<string, Conversation>();
  #isClosing = false;

  constructor(
    private readonly runner: HookRunner,
    private readonly opencode: Opencode,
  ) {}

  hooks(): Hooks {
    const brief = this.runner.run('brief', {});
    return {
      'experimental.chat.system.transform': async ({ sessionID = '' }, { system }) => {
        const { raw } = await (this.#conversations.get(sessionID)?.brief ?? brief);
        if (raw) system.push(raw);
      },
      'chat.message': ({ sessionID }, { message: { agent, model }, parts }) => {
        const texts = parts.flatMap((part) => (part.type === 'text' && !part.synthetic ? part.text : []));
        return this.#prompted(Object.assign(this.#of(sessionID), { speaker: { agent, model } }), texts.join('\n'));
      },
      'chat.params': async ({ sessionID, agent, model }) => {
        const conversation = this.#of(sessionID);
        // Titles and summaries have agents and models of their own.
        if (agent !== conversation.speaker.agent || model.name === conversation.model?.name) return;
        conversation.model = model;
        this.#note('numbers', conversation);
      },
      'experimental.text.complete': async ({ sessionID }, { text }) => {
        const { turn } = this.#of(sessionID);
        if (turn) turn.reply = text;
      },
      'experimental.session.compacting': async ({ sessionID }) => this.#note('compacting', this.#of(sessionID)),
      'tool.execute.before': async ({ sessionID, tool, callID }, { args }) => {
        await this.#judge(this.#of(sessionID), { tool_name: tool, tool_input: args, tool_use_id: callID });
        // opencode goes on with this very object.
        Object.assign(Object(args), appClientOf(tool, args, sessionID));
      },
      'tool.execute.after': async ({ sessionID, tool, callID, args }, tool_response) => {
        const { fields } = this.#of(sessionID);
        const call = { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response };
        if (CHANGES_FILES.test(tool) || mayBeGoalWork(tool, args))
          await this.runner.run('note tool', { ...fields, ...call });
        if (tool === 'write' || tool === 'edit')
          this.#note('edit', this.#of(sessionID), { tool_name: tool, tool_input: { file_path: args?.filePath } });
      },
      // Nobody waits for this one, so a fault in it would be an unhandled rejection in opencode.
      event: ({ event }) => this.#take(event).catch(() => {}),
      dispose: async () => {
        this.#isClosing = true;
        await this.runner.run('note ended', {});
      },
    };
  }

  async #prompted(conversation: Conversation, prompt: string): Promise<void> {
    if (conversation.parent) {
      this.#note('helper-on', conversation);
    } else if (prompt !== conversation.sentBack) {
      conversation.sentBack = undefined;
      // A goal that the brief restates may have moved on or ended.
      if (!conversation.isKnown || conversation.brief) this.#rebrief(conversation);
      const reason = (await this.runner.run('snapshot', { ...conversation.fields, prompt })).text('reason');
      if (reason !== undefined) {
        // opencode reports the error without its message.
        this.#show(reason, 'error');
        throw new Error(reason);
      }
    }
    conversation.turn = {};
  }

  #rebrief(conversation: Conversation): void {
    const source = conversation.isKnown ? 'compact' : 'resume';
    conversation.isKnown = true;
    conversation.brief = this.runner.run('brief', { ...conversation.fields, source });
  }

  async #judge(conversation: Conversation, call: JsonObject): Promise<void> {
    const answer = await this.runner.run('guard', { ...conversation.fields, ...call });
    const refusal = answer.text('hookSpecificOutput.permissionDecisionReason');
    if (refusal !== undefined) throw new Error(refusal);
    const warning = answer.text('systemMessage');
    if (warning !== undefined) this.#show(warning, 'warning');
  }

  async #take({ type, properties }: OpencodeEvent): Promise<void> {
    switch (type) {
      case 'session.created':
      case 'session.updated': {
        const { id, parentID } = properties.info;
        if (type === 'session.created') this.#of(id).isKnown = true;
        if (parentID) this.#of(id).parent = this.#of(parentID).parent ?? parentID;
        return;
      }
      case 'message.updated': {
        const { info } = properties;
        const conversation = this.#of(info.sessionID);
        if (!conversation.turn || info.role !== 'assistant') return;
        conversation.turn.isAnswered = info.finish !== undefined && info.finish !== 'tool-calls';
        if (conversation.parent) this.#of(conversation.parent).costs.set(info.id, info.cost ?? 0);
        else if (conversation.count(info)) this.#note('numbers', conversation);
        return;
      }
      case 'permission.asked': {
        const { sessionID, permission, patterns } = properties;
        return this.#note('waiting', this.#of(sessionID), { tool_name: permission, message: patterns.join(', ') });
      }
      case 'question.asked':
        return this.#note('waiting', this.#of(properties.sessionID), { message: properties.questions[0]?.question });
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        return this.#note('tool', this.#of(properties.sessionID));
      case 'session.compacted':
        this.#rebrief(this.#of(properties.sessionID));
        return this.#note('compacted', this.#of(properties.sessionID));
      case 'session.error': {
        const { sessionID, error } = properties;
        const turn = sessionID && this.#of(sessionID).turn;
        if (turn && error?.name !== 'MessageAbortedError') turn.failure = error?.data?.message ?? error?.name;
        return;
      }
      case 'session.status': {
        const conversation = this.#of(properties.sessionID);
        if (properties.status.type === 'idle') return this.#stopped(conversation);
        // It goes on after some errors, as by compacting a context that was too long.
        if (conversation.turn) conversation.turn.failure = undefined;
      }
    }
  }

  async #stopped(conversation: Conversation): Promise<void> {
    const { turn, id, speaker, sentBack } = conversation;
    conversation.turn = undefined;
    if (!turn) return;
    if (conversation.parent) return this.#note('helper-off', conversation);
    if (turn.failure !== undefined) return this.#note('failure', conversation, { error: turn.failure });
    // The person has pressed Escape, or declined a tool.
    if (!turn.isAnswered) return this.#note('interrupted', conversation);
    const answer = await this.runner.run('note done', {
      ...conversation.fields,
      hook_event_name: 'Stop',
      last_assistant_message: turn.reply,
      stop_hook_active: sentBack !== undefined,
    });
    const [text, notice] = [answer.text('reason'), answer.text('systemMessage')];
    if (notice !== undefined) this.#show(notice, 'warning');
    if (answer.text('decision') !== 'block' || !text || this.#isClosing || conversation.turn) return;
    conversation.sentBack = text;
    const body = { ...speaker, parts: [{ type: 'text' as const, text }] };
    await this.opencode.client.session.promptAsync({ path: { id }, body });
  }

  /** Only a block shows these, and the turn doesn't wait for them. */
  #note(kind: (typeof NOTE_KINDS)[number], conversation: Conversation, fields: JsonObject = {}): void {
    if (process.env[BLOCK_VARIABLE]) void this.runner.run(`note ${kind}`, { ...conversation.fields, ...fields });
  }

  /** Behind the full-screen interface, plugins run in a worker. */
  #show(message: string, variant: 'warning' | 'error'): void {
    const toast = () => this.opencode.client.tui.showToast({ body: { message, variant, duration: TOAST_MS } });
    if (isMainThread) process.stderr.write(`${message}\n`);
    else
      sleep(TOAST_DELAY_MS)
        .then(toast)
        .catch(() => {});
  }

  #of(id: string): Conversation {
    const conversation = this.#conversations.get(id) ?? new Conversation(id);
    this.#conversations.set(id, conversation);
    return conversation;
  }
}
