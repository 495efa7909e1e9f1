import { agents, ask, followPrompt, locate, prompt, report } from './agents.ts';
import { read, send, signal } from './blocks.ts';
import { actions, button, click, doAction, key, press, type } from './controls.ts';
import { shot, state, ui, wait } from './inspect.ts';
import { followRun, run } from './run.ts';
import { settingsCommands } from './settings.ts';
import { snapshots } from './snapshots.ts';
import { open, quit, workspace } from './windows.ts';

export const windowCommands = [
  ...[open, quit, state, doAction, actions, send, read, run, followRun],
  ...[ui, press, button, type, key, click, shot, wait, signal, workspace],
  ...[agents, prompt, followPrompt, snapshots, report, locate, ask],
  ...settingsCommands,
];
