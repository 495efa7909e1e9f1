import { attach, keystrokes, resize, watch } from './attach.ts';
import { exec, follow } from './exec.ts';
import { closeSession, createSession, listSessions, sessionStatus } from './lifecycle.ts';
import { read } from './read.ts';
import { send } from './send.ts';
import { withNotice } from './with-notice.ts';

export const terminalCommands = [
  ...[exec, createSession, listSessions, sessionStatus, send, read].map(withNotice),
  attach,
  withNotice(closeSession),
  follow,
  watch,
  keystrokes,
  resize,
];
