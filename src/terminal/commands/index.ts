import { attach, keystrokes, resize, watch } from './attach.ts';
import { exec, follow } from './exec.ts';
import { read, send } from './io.ts';
import { closeSession, createSession, listSessions, sessionStatus } from './lifecycle.ts';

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
