import { expect, test } from 'vitest';
import { actionsWith } from '../../src/window/actions/index.ts';

const actions = actionsWith();

test('each action has a name of its own, and at most one argument', () => {
  expect(new Set(actions.map(({ name }) => name)).size).toBe(actions.length);
  expect(actions.filter(({ input }) => Object.keys(input.shape).length > 1).map(({ usage }) => usage)).toEqual([]);
});

test('a usage gives the argument, and its kind gives the policy', () => {
  const named = (name: string) => actions.find((action) => action.name === name);
  expect(named('tab.new')?.input.parse({})).toEqual({ path: '' });
  expect(named('tab.new')?.policy).toEqual({ reads: ['path'], stored: ['path'] });
  expect(named('terminal.type')?.input.safeParse({}).success).toBe(false);
  expect(named('terminal.type')?.policy).toEqual({ typed: ['text'] });
  expect(named('tab.next')?.policy).toEqual({});
});

test('an argument that takes free text is declared as typed or stored, so a key in it is refused', () => {
  const undeclared = actions.filter((action) => {
    const name = action.argument?.name;
    const { typed = [], stored = [] } = action.policy;
    if (name === undefined || ['enum', 'number'].includes(action.input.shape[name].type)) return false;
    return ![...typed, ...stored].includes(name);
  });
  expect(undeclared.map(({ usage }) => usage)).toEqual([]);
});
