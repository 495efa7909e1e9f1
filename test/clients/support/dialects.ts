/** The wire protocols of three model services, as far as a scripted model needs them. */

// biome-ignore lint/suspicious/noExplicitAny: a request is whatever the client sent, and a wrong guess fails the test
type Json = any;

export interface ToolCall {
  name: string;
  args: Record<string, unknown>;
  /** For Codex, which groups a server's tools. */
  namespace?: string;
  /** For Codex's tools that take free text in place of arguments. */
  input?: string;
}

export type Answer = { text: string } | { id: string; call: ToolCall };

/** A tool's result as the client passed it to the model. */
export interface ToolResult {
  text: string;
  images: number;
}

export interface Dialect {
  path: RegExp;
  /** The result of a call, if this request has it. */
  resultOf(body: Json, id: string): ToolResult | undefined;
  /** The server-sent events of a streamed answer. */
  events(answer: Answer, body: Json): object[];
  /** A whole answer, for a side request that isn't streamed. */
  whole(text: string, body: Json): object;
}

const listOf = (value: Json): Json[] => (Array.isArray(value) ? value : []);

function resultFrom(content: Json, isImage: (part: Json) => boolean): ToolResult {
  if (typeof content === 'string') return { text: content, images: 0 };
  const texts = listOf(content).flatMap((part) => part.text ?? []);
  return { text: texts.join('\n'), images: listOf(content).filter(isImage).length };
}

const anthropicMessage = (model: string) => ({
  id: `msg_${crypto.randomUUID()}`,
  type: 'message',
  role: 'assistant',
  model,
  usage: { input_tokens: 100, output_tokens: 10 },
});

const anthropic: Dialect = {
  path: /\/messages(\?|$)/,
  resultOf(body, id) {
    const found = listOf(body.messages)
      .flatMap(({ content }) => listOf(content))
      .find((part) => part.tool_use_id === id);
    return found && resultFrom(found.content, ({ type }) => type === 'image');
  },
  events(answer, { model }) {
    const [content_block, delta, stop_reason] =
      'text' in answer
        ? [{ type: 'text', text: '' }, { type: 'text_delta', text: answer.text }, 'end_turn']
        : [
            { type: 'tool_use', id: answer.id, name: answer.call.name, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(answer.call.args) },
            'tool_use',
          ];
    return [
      { type: 'message_start', message: { ...anthropicMessage(model), content: [], stop_reason: null } },
      { type: 'content_block_start', index: 0, content_block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 10 } },
      { type: 'message_stop' },
    ];
  },
  whole: (text, { model }) => ({
    ...anthropicMessage(model),
    content: [{ type: 'text', text }],
    stop_reason: 'end_turn',
  }),
};

function responseItem(answer: Answer): object {
  if ('text' in answer) {
    const content = [{ type: 'output_text', text: answer.text }];
    return { type: 'message', role: 'assistant', id: `msg_${crypto.randomUUID()}`, content };
  }
  const { name, namespace, args, input } = answer.call;
  return input === undefined
    ? { type: 'function_call', call_id: answer.id, name, namespace, arguments: JSON.stringify(args) }
    : { type: 'custom_tool_call', call_id: answer.id, name, input };
}

const openai: Dialect = {
  path: /\/responses(\?|$)/,
  resultOf(body, id) {
    const found = listOf(body.input).find((item) => item.call_id === id && item.type.endsWith('_output'));
    return found && resultFrom(found.output, ({ type }) => type === 'input_image');
  },
  events(answer) {
    const id = `resp_${crypto.randomUUID()}`;
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item: responseItem(answer) },
      {
        type: 'response.completed',
        response: { id, usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 } },
      },
    ];
  },
  whole: (text) => ({ output: [responseItem({ text })] }),
};

const candidate = (part: object) => ({
  candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP', index: 0 }],
  usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
});

const google: Dialect = {
  path: /:(streamG|g)enerateContent/,
  resultOf(body, id) {
    const answers = (part: Json) => part.functionResponse?.id?.endsWith(id);
    const parts = listOf(body.contents)
      .map((message) => listOf(message.parts))
      .find((each) => each.some(answers));
    if (!parts) return undefined;
    const { response, parts: nested } = parts.find(answers).functionResponse;
    const images = [...parts, ...listOf(nested)].filter((part) => part.inlineData).length;
    return { text: String(response.output ?? response.error), images };
  },
  events: (answer) => [
    candidate(
      'text' in answer
        ? { text: answer.text }
        : { functionCall: { id: answer.id, name: answer.call.name, args: answer.call.args } },
    ),
  ],
  whole: (text) => candidate({ text }),
};

export const DIALECTS = [anthropic, openai, google];
