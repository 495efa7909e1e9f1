import { quietly, readEnd } from '../../core/files.ts';
import { isRecord, type JsonObject, parseJson } from '../../core/json.ts';

const TRANSCRIPT_END_BYTES = 256 * 1024;

/**
 * How a turn of Gemini CLI ended. Its hook comes alike after an answer, an error and Escape, with all that the model
 * said in the turn as one text. Only the transcript tells these apart, and where it doesn't, the turn counts as done.
 */
export function endOfGeminiTurn(transcript: string, said: string): JsonObject {
  const lines = quietly(() => readEnd(transcript, TRANSCRIPT_END_BYTES).toString().split('\n')) ?? [];
  for (const line of lines.reverse()) {
    const record = parseJson(line);
    const { type, content } = isRecord(record) ? record : {};
    if (type === 'user') break;
    if (typeof content !== 'string') continue;
    if (type === 'error') return { ending: 'failure', error: content };
    if (type === 'info' && /^\w+ cancelled\b/.test(content)) return { ending: 'interrupted' };
    if (type === 'gemini')
      return { last_assistant_message: content && said.trim().endsWith(content.trim()) ? content : said };
  }
  return { last_assistant_message: said };
}
