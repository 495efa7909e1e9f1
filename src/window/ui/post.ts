// Every message has an origin. The person's go out at once through the host's binding. A command's are collected and
// returned in that command's reply, and the runtime carries them out with the caller's rights.
import type { PageMessage } from '../protocol/page-message.ts';

/** These need someone's rights. An edit needs none before it is saved, and edits must reach the runtime in order. */
const PRIVILEGED = ['action', 'keys', 'relay', 'drop', 'image'];

/** The messages of the command whose input is being handled. Undefined while the input is the person's. */
let commandOutbox: PageMessage[] | undefined;

export function attributeTo(outbox: PageMessage[] | undefined): void {
  commandOutbox = outbox;
}

export const isCommandInput = () => commandOutbox !== undefined;

export function post(message: PageMessage): void {
  if (commandOutbox && PRIVILEGED.includes(message.type)) commandOutbox.push(message);
  else postAsPerson(message);
}

/** For the late result of an input that was the person's. By then, a command's input may be under way. */
export function postAsPerson(message: PageMessage): void {
  window.tillerPost(JSON.stringify(message));
}

export function act(action: string, block?: number): void {
  post({ type: 'action', action, block });
}
