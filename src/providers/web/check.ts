import type { ActionOf } from '../../apps/model/actions.ts';
import { type NodeSummary, nameOf } from '../../apps/model/node.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { hasCode } from '../../core/errors.ts';
import { cannotUncheck, staysAsItWas } from '../read-back.ts';
import type { ToggleState } from './input-api.ts';
import { ifGone } from './keyboard.ts';
import { locate } from './locate.ts';
import { tap } from './pointer.ts';
import type { TabAction } from './tab-action.ts';

/** Clicks a checkbox, a switch or a radio button, unless it already stands as wanted. */
export async function setChecked(call: TabAction, { action, selector }: ActionOf<'check' | 'uncheck'>) {
  const wanted = action === 'check';
  const { document, element } = await call.locate(selector);
  const { checked, isRadio } = await call.ask(document, 'toggleState');
  if (checked === wanted) return;
  if (isRadio && !wanted) throw cannotUncheck(nameOf(element));
  await tap(call, { selector });

  const stateNow = async () => {
    const state = await call.ask(document, 'toggleState');
    return state.isGone ? stateOfSuccessor(call, selector, element) : state;
  };
  if (checked === 'mixed') {
    // Pages differ in which of the two states follows this one.
    call.attempt.confirm();
    await call.ask(document, 'stillness', 0);
    if ((await stateNow())?.checked === !wanted) await tap(call, { selector });
  }
  call.readBack = async () => {
    const state = await stateNow().catch((error) => ifGone(error, undefined));
    if (!state) return call.warn('input_unverified', 'It was clicked, and then left the page.');
    if (state.checked !== wanted) throw staysAsItWas(nameOf(element), state.checked);
    call.outcome.element = { ...element, checked: wanted };
  };
}

/** A page that draws its form anew puts another element in the place of the one that was clicked. */
async function stateOfSuccessor(
  call: TabAction,
  selector: Selector,
  was: NodeSummary,
): Promise<ToggleState | undefined> {
  const { role, label, text, row } = was;
  const byName = { role, label, text, within: row === undefined ? undefined : { textContains: row } };
  const found = await locate(call, selector.nodeRef ? byName : selector, { slot: 'selector' }).catch((error) => {
    if (!hasCode(error, 'target_not_found', 'target_ambiguous', 'reobserve_required')) throw error;
  });
  const isSame = found && nameOf(found.element) === nameOf(was) && found.element.row === row;
  return isSame ? call.ask(found.document, 'toggleState') : undefined;
}
