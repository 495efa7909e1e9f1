import { expect, test } from 'vitest';
import { dispatch, parse } from '../../src/command/dispatch.ts';
import { actionsWith } from '../../src/window/actions/index.ts';
import { EditorBlock } from '../../src/window/model/blocks/editor.ts';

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

test("an agent's save writes nothing when the editor took another file while the guard was judging", async () => {
  const saved: string[] = [];
  const state = { path: '/shop/cart.js', buffer: '', title: 'cart.js', save: () => void saved.push(editor.path) };
  const editor = Object.setPrototypeOf(state, EditorBlock.prototype);
  const [save] = actions.filter(({ name }) => name === 'editor.save');
  const saveWhile = (judgeChange: () => void) =>
    dispatch(parse(save, {}), {
      ...{ caller: { origin: 'agent', cwd: '/shop' }, guard: { judgeChange } },
      ...{ block: editor, workspaces: { redraw() {} } },
    });
  await saveWhile(() => {});
  await expect(saveWhile(() => Object.assign(editor, { path: '/etc/hosts' }))).rejects.toThrow(/was not saved/);
  expect(saved).toEqual(['/shop/cart.js']);
});
