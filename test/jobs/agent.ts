// The scripted agent. It is the same for every tool, and knows of a page only what that tool's replies have shown it.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { PNG } from 'pngjs';
import type { StartApp } from './apps/app.ts';
import type { Transcript } from './transcript.ts';

export interface Point {
  x: number;
  y: number;
}

/** An element as a reply describes it, or the first such element after some other text. */
export type Sought = RegExp | { first: RegExp; after: RegExp };

export type Color = [red: number, green: number, blue: number];

/** In a job, `on` and `at` describe what to look for. A tool gets the reference and the point that were found. */
export type Step<On = { ref: string; sought: Sought }, At = Point> =
  | { do: 'open'; url: string }
  | { do: 'click' | 'doubleClick'; on: On }
  | { do: 'check'; on: On; role: 'checkbox' | 'radio' }
  /** A date is a row of fields, and `on` is the first. */
  | { do: 'fill' | 'date'; on: On; text: string }
  /** `keys` do the same, for a tool that can't set a slider. */
  | { do: 'slide'; on: On; text: string; keys: string[] }
  /** Replaces an editor's code. `script` does the same, for a tool that can neither fill that editor nor paste. */
  | { do: 'code'; on: On; text: string; script?: string }
  /** An option that the task names, from a list that the page draws, and that may have to be searched. */
  | { do: 'choose'; on: On; text: string }
  /** At the focus. */
  | { do: 'type'; text: string }
  | { do: 'press'; key: string }
  | { do: 'clickAt'; at: At }
  /** `keys` do the same on the focused element, for a tool that can't drag between points. */
  | { do: 'drag'; from: Point; to: Point; keys: string[] };

/** Both must be words of the task, since the agent can't know what a page is going to say. */
interface Words {
  /** Any tool may wait for these. */
  wait?: string;
  /** These lead to all that is needed next, so any tool may search for them. */
  find?: string;
}

/** What the agent wants to learn once its steps are done. A tool gives that in its cheapest way. */
export interface Reading extends Words {
  controls?: boolean;
  text?: boolean;
  picture?: boolean;
}

/** All the steps that can be taken before the agent has to read again. */
export interface Turn extends Words {
  steps: Step<Sought, Color>[];
  /** What the agent has to find in the replies. No tool is told of it. */
  shows?: RegExp;
}

export interface Job {
  name: string;
  /** All that the agent knows beforehand. */
  task: string;
  start: StartApp;
  opening?: Words;
  turns: Turn[];
  /** The app's own state when the job is done. */
  state: unknown;
}

export interface Tool {
  transcript: Transcript;
  /** Splits a reply into pieces, each with at most one reference. */
  split(reply: string): { text: string; ref?: string }[];
  /** Takes the steps and reads the result, in as few calls as the tool allows. */
  turn(steps: Step[], reading: Reading): Promise<unknown>;
  /** For when the turn's replies lacked something. */
  lookAgain(reading: Reading): Promise<unknown>;
}

const MAX_LOOKS = 15;

/** A model takes at least this long to see that a screen isn't ready. */
const THINKING_MS = 1000;

export const splitLines = (reference: RegExp) => (reply: string) =>
  reply.split('\n').map((text) => ({ text, ref: reference.exec(text)?.[1] }));

/** The reference from the newest reply that has one. */
export function referenceTo(sought: Sought, { transcript, split }: Tool): string | undefined {
  const { first, after } = sought instanceof RegExp ? { first: sought, after: /^/ } : sought;
  for (const { reply } of transcript.exchanges.toReversed()) {
    const pieces = split(reply);
    const start = pieces.findIndex(({ text }) => after.test(text));
    const found = pieces.find(({ text, ref }, index) => start >= 0 && index >= start && ref && first.test(text));
    if (found) return found.ref;
  }
  return undefined;
}

/** The middle of what has this colour in the newest picture. */
function pointOf(color: Color, { transcript }: Tool): Point | undefined {
  const picture = transcript.pictures.at(-1);
  if (!picture) return undefined;
  const { data, width, height } = PNG.sync.read(picture);
  const pixels: number[] = [];
  for (let pixel = 0; pixel < width * height; pixel++) {
    if (color.every((value, channel) => data[pixel * 4 + channel] === value)) pixels.push(pixel);
  }
  const mean = (of: (pixel: number) => number) =>
    Math.round(pixels.reduce((sum, it) => sum + of(it), 0) / pixels.length);
  return pixels.length ? { x: mean((it) => it % width), y: mean((it) => Math.floor(it / width)) } : undefined;
}

/** Throws when the tool refuses a step, or never shows what the next step needs. */
export async function work(job: Job, url: string, tool: Tool): Promise<void> {
  const turns: Turn[] = [{ steps: [{ do: 'open', url }], ...job.opening }, ...job.turns];
  let reading: Reading = {};
  async function seen<T>(what: unknown, search: () => T | undefined): Promise<T> {
    for (let looks = 0; ; looks++) {
      const found = search();
      if (found) return found;
      if (looks === MAX_LOOKS) throw new Error(`No reply showed ${what}`);
      await setTimeout(THINKING_MS);
      await tool.lookAgain(reading);
    }
  }
  async function aim(step: Turn['steps'][number]): Promise<Step> {
    if ('at' in step) return { ...step, at: await seen(`the colour ${step.at}`, () => pointOf(step.at, tool)) };
    if (!('on' in step)) return step;
    const { on } = step;
    const ref = await seen(on instanceof RegExp ? on : on.first, () => referenceTo(on, tool));
    return { ...step, on: { ref, sought: on } };
  }

  for (const [index, turn] of turns.entries()) {
    const { wait, find, shows } = turn;
    for (const words of [wait, find]) assert(job.task.includes(words ?? ''), `The task doesn't say "${words}".`);
    const steps: Step[] = [];
    for (const step of turn.steps) steps.push(await aim(step));
    const next = turns[index + 1]?.steps ?? [];
    reading = {
      wait,
      find,
      text: Boolean(shows),
      controls: next.some((step) => 'on' in step),
      picture: next.some((step) => 'at' in step),
    };
    const { exchanges, calls } = tool.transcript;
    await tool.turn(steps, reading);
    if (shows) await seen(shows, () => exchanges.slice(calls).find(({ reply }) => shows.test(reply)));
  }
}
