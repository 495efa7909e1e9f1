import type { PageMessage } from '../protocol/messages.ts';

/** These act with someone's rights. The others only say how the page stands. */
const DOINGS = ['action', 'keys', 'relay', 'edit', 'drop', 'image'];

let held: PageMessage[] | undefined;

export function post(message: PageMessage): void {
  if (held && DOINGS.includes(message.type)) held.push(message);
  else window.tillerPost(JSON.stringify(message));
}

export function act(action: string, block?: number): void {
  post({ type: 'action', action, block });
}

/** While a command moves the page, what comes of it is the command's doing, and not the person's. */
export function hold(): void {
  held ??= [];
}

export function isHeld(): boolean {
  return held !== undefined;
}

export async function release(): Promise<PageMessage[]> {
  // The terminal and the editor take some input in a task of their own.
  await new Promise((resolve) => setTimeout(resolve));
  const messages = held ?? [];
  held = undefined;
  return messages;
}
