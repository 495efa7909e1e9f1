// The program that runs one turn of a headless agent in a session, and shows a client's events as readable lines.
import { spawn } from 'node:child_process';
import { openSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { removeFile, replaceFile } from '../core/files.ts';
import { hear } from './client-events.ts';
import { turnFiles } from './turn-files.ts';

/** How long the pipe may stay open, held by something that the agent left behind. */
const DRAIN_MS = 500;

const [folder = '', format] = process.argv.slice(2);
const files = turnFiles(folder);
const read = (path: string) => readFileSync(path, 'utf8');

let conversation = read(files.conversation);
let isMidLine = false;

/** A model's text must not be able to steer the terminal. */
function show(text: string, isPartial = false): void {
  process.stdout.write((isMidLine && !isPartial ? '\n' : '') + text.replace(/[^\P{Cc}\n\t]/gu, ''));
  isMidLine = !text.endsWith('\n');
}

function take(line: string): void {
  const heard = hear(line) ?? { shown: `${line}\n` };
  if (heard.shown) show(heard.shown, heard.isPartial);
  if (heard.failure) replaceFile(files.failure, heard.failure);
  else if (heard.failure === null) removeFile(files.failure);
  if (!heard.conversation || heard.conversation === conversation) return;
  conversation = heard.conversation;
  replaceFile(files.conversation, conversation);
}

removeFile(files.failure);
const agent = spawn('/bin/sh', ['-c', read(files.line)], {
  env: { ...process.env, TILLER_PROMPT: read(files.prompt), TILLER_CONVERSATION: conversation },
  stdio: [openSync(files.prompt, 'r'), format === 'events' ? 'pipe' : 'inherit', 'inherit'],
});
if (agent.stdout) createInterface(agent.stdout).on('line', take);
agent.on('exit', (code, signal) => {
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
  setTimeout(() => setImmediate(() => agent.stdout?.destroy()), DRAIN_MS).unref();
});
agent.on('close', () => isMidLine && show(''));
