// Sentences, each with a leading space, that teach an action to a caller who has guessed wrong.
import { suggest } from '../../core/suggest.ts';
import { type StepName, stepSchema } from './actions.ts';

/** What other browser tools call an action. By spelling alone, `click` would be taken for `block`. */
const KNOWN_AS: Record<string, RegExp> = {
  tap: /^(dbl|double|right)?_?(click|tap)$/i,
  inputText: /^(fill|type|input|clear)$/i,
  pressKey: /^(press|key)$/i,
  select: /^select_?option$/i,
  scrollBy: /^(mouse_?)?wheel$/i,
  drag: /^drag_?(and_?drop|to)$/i,
  navigate: /^(goto|open)$/i,
  evaluate: /^eval$/i,
  emulate: /^(resize|offline|(set_?)?viewport)$/i,
  mock: /^route$/i,
  printPdf: /^(pdf|print)$/i,
  wait: /^(wait_?for|expect|assert)$/i,
};

const READS = /^(screenshot|snapshot|look|observe|find|read)$/i;

/** What to use in place of an action that isn't offered. */
export function actionHint(given: string, offered: readonly string[]): string {
  if (READS.test(given))
    return ' To read the screen, use app_look (the command look). For a picture, pass screenshot:true beside actions.';
  const meant = offered.find((name) => KNOWN_AS[name]?.test(given));
  return meant ? ` Use ${meant}.` : suggest(given, offered);
}

const fieldsOf = (name: StepName, onPage: boolean) =>
  Object.keys(stepSchema(name, onPage).shape).filter((field) => field !== 'action' && field !== 'provider');

/** A field that is missing often has others that can stand in for it, as a point can for a selector. */
export function fieldsHint(name: StepName, onPage: boolean): string {
  const fields = fieldsOf(name, onPage);
  return fields.length > 1 ? ` ${name} takes ${fields.join(', ')}.` : '';
}

/** A field of another action suggests that this action was the wrong choice, as scroll is for a distance. */
export function strayFieldHint(given: object, name: StepName, offered: readonly StepName[], onPage: boolean): string {
  const fields = Object.keys(given).filter((field) => field !== 'action' && field !== 'provider');
  const fitting = offered.filter((other) => fields.every((field) => fieldsOf(other, onPage).includes(field)));
  return fitting.length > 0 && !fitting.includes(name) ? ` Those that you gave fit ${fitting.join(', ')}.` : '';
}
