import { attach, keystrokes, resize, watch } from './attach.ts';
import { exec, follow } from './exec.ts';
import { closeSession, createSession, listSessions, sessionStatus } from './lifecycle.ts';
import { read } from './read.ts';
import { send } from './send.ts';

export const terminalCommands = [
  exec,
  createSession,
  listSessions,
  sessionStatus,
  send,
  read,
  attach,
  closeSession,
  follow,
  watch,
  keystrokes,
  resize,
];
