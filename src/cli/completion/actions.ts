import type { ActionFacts } from '../../command/catalogue.ts';
import { type Completions, pathKindOf, plainly } from './completions.ts';

/** An action's name, or after its colon its argument. */
export function offerForAction(typed: string, actions: readonly ActionFacts[]): Completions {
  const [lead, name] = /^([^:]*):/.exec(typed) ?? [];
  if (lead === undefined) {
    const candidates = actions.map(({ name, summary, argument }) => {
      const isPartial = argument !== undefined && !argument.startsWith('[');
      return { text: isPartial ? `${name}:` : name, description: summary, isPartial };
    });
    return { candidates };
  }
  const { choices, argument = '' } = actions.find((action) => action.name === name) ?? {};
  return choices ? { lead, candidates: plainly(choices) } : { lead, paths: pathKindOf(argument.replace(/[[\]]/g, '')) };
}
