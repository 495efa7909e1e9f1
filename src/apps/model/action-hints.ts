import { suggest } from '../../core/suggest.ts';

/** What other browser tools call an action. By spelling alone, `click` would be taken for `block`. */
const KNOWN_AS: Record<string, RegExp> = {
  tap: /^(dbl|double|right)?_?click$/i,
  inputText: /^(fill|type|input|clear)$/i,
  pressKey: /^(press|key)$/i,
  select: /^select_?option$/i,
  scrollBy: /^(mouse_?)?wheel$/i,
  navigate: /^(goto|open)$/i,
  evaluate: /^eval$/i,
  emulate: /^(resize|offline|(set_?)?viewport)$/i,
  mock: /^route$/i,
  printPdf: /^(pdf|print)$/i,
  wait: /^(wait_?for|expect|assert)$/i,
};

const READS = /^(screenshot|snapshot|look|observe|find|read)$/i;

/** A sentence, with a leading space, that says what to use in place of an action that isn't offered. */
export function actionHint(given: string, offered: readonly string[]): string {
  if (READS.test(given)) return ' To read the screen or take a screenshot, use app_look (the command look).';
  const meant = offered.find((name) => KNOWN_AS[name]?.test(given));
  return meant ? ` Use ${meant}.` : suggest(given, offered);
}
