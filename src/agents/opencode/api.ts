/** The part of opencode's plugin interface that Tiller uses. */

export interface Opencode {
  directory: string;
  client: {
    session: {
      promptAsync(request: { path: { id: string }; body: Speaker & { parts: TextPart[] } }): Promise<unknown>;
    };
    tui: {
      showToast(request: {
        body: { message: string; variant: 'warning' | 'error'; duration: number };
      }): Promise<unknown>;
    };
  };
}

/** Which of opencode's agents answers a prompt, and with which model. */
export interface Speaker {
  agent?: string | undefined;
  model?: { providerID: string; modelID: string } | undefined;
}

interface TextPart {
  type: 'text';
  text: string;
  /** opencode wrote it, as for an attached file. */
  synthetic?: boolean;
}

interface InSession {
  sessionID: string;
}

export interface Message extends InSession {
  id: string;
  role: 'user' | 'assistant';
  /** Why the model stopped, once it has. */
  finish?: string;
  cost?: number;
  tokens?: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
}

interface Events {
  'session.created': { info: { id: string; parentID?: string } };
  'session.updated': Events['session.created'];
  'session.status': InSession & { status: { type: 'busy' | 'retry' | 'idle' } };
  'session.error': Partial<InSession> & { error?: { name: string; data?: { message?: string } } };
  'session.compacted': InSession;
  'message.updated': { info: Message };
  'permission.asked': InSession & { permission: string; patterns: string[] };
  'permission.replied': InSession;
  'question.asked': InSession & { questions: { question: string }[] };
  'question.replied': InSession;
  'question.rejected': InSession;
}

export type OpencodeEvent = { [Type in keyof Events]: { type: Type; properties: Events[Type] } }[keyof Events];

type ToolCall = InSession & { tool: string; callID?: string };

/** opencode waits for each but `event`. One that throws stops the prompt or the tool call. */
export interface Hooks {
  'chat.message'(input: InSession, output: { message: Speaker; parts: (TextPart | { type: 'file' })[] }): Promise<void>;
  'chat.params'(
    input: InSession & { agent: string; model: { name: string; limit: { context: number } } },
  ): Promise<void>;
  'experimental.chat.system.transform'(input: Partial<InSession>, output: { system: string[] }): Promise<void>;
  'experimental.text.complete'(input: InSession, output: { text: string }): Promise<void>;
  'experimental.session.compacting'(input: InSession): Promise<void>;
  'tool.execute.before'(input: ToolCall, output: { args: unknown }): Promise<void>;
  'tool.execute.after'(input: ToolCall & { args?: { filePath?: string } }, output: unknown): Promise<void>;
  event(input: { event: OpencodeEvent }): Promise<void>;
  dispose(): Promise<void>;
}
