import { expect, test } from 'vitest';
import { actionsWith, argumentOf, usageOf } from '../../src/window/actions/index.ts';

const actions = actionsWith();

test('each action has a name of its own, and at most one argument', () => {
  expect(new Set(actions.map(({ name }) => name)).size).toBe(actions.length);
  expect(actions.filter(({ input }) => Object.keys(input.shape).length > 1).map(usageOf)).toEqual([]);
});

test('an argument that takes free text is declared as typed or stored, so a key in it is refused', () => {
  const undeclared = actions.filter((action) => {
    const name = argumentOf(action)?.name;
    const { typed = [], stored = [] } = action.policy;
    if (name === undefined || ['enum', 'number'].includes(action.input.shape[name].type)) return false;
    return ![...typed, ...stored].includes(name);
  });
  expect(undeclared.map(usageOf)).toEqual([]);
});
