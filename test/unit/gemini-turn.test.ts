import { expect } from 'vitest';
import { endOfGeminiTurn } from '../../src/agents/hooks/gemini-turn.ts';
import { test } from '../support/sandbox.ts';

const SAID = 'I will look.\nIt is mended.';

test("the end of Gemini CLI's transcript says how its turn ended, or else the turn is done", ({ box }) => {
  const after = (...records: [type: string, content: unknown][]) => {
    const lines = records.map(([type, content]) => JSON.stringify({ type, content }));
    box.write('chat.jsonl', ['rn line"}', ...lines, '{"$set":{}}', ''].join('\n'));
    return endOfGeminiTurn(box.path('chat.jsonl'), SAID);
  };
  expect(after(['gemini', 'It is mended.'], ['info', 'An update'])).toEqual({
    last_assistant_message: 'It is mended.',
  });
  expect(after(['gemini', 'I will look.'], ['error', 'No quota'])).toEqual({ ending: 'failure', error: 'No quota' });
  expect(after(['info', 'Request cancelled.'])).toEqual({ ending: 'interrupted' });
  const unknown = [
    after(['error', 'Earlier'], ['user', []]),
    after(['gemini', 'Another']),
    endOfGeminiTurn(box.home, SAID),
  ];
  expect(unknown).toEqual(Array(3).fill({ last_assistant_message: SAID }));
});
