import type { Effect } from './effects.ts';

const PLAIN_PROGRAM = new RegExp(
  `^(${[
    'rm|rmdir|unlink|mv|cp|ln|mkdir|touch|truncate|shred|chmod|tee|find|xargs|sed',
    String.raw`cd|pwd|ls|cat|head|tail|grep|rg|wc|diff|echo|printf|sleep|wait|read|export|true|false|test|\[|:|tiller`,
    'git (status|log|diff|show)',
  ].join('|')})( |$)`,
);

/** Whether a program changes no file but those that its effects name. */
export const isPlain = (line: string) => PLAIN_PROGRAM.test(line);

export const changesNothing = (effects: readonly Effect[]) =>
  effects.every((effect) => effect.type === 'run' && isPlain(effect.line));
