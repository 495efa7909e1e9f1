import { join } from 'node:path';

/** How the runtime and the program that runs a turn hand things over. No text of anyone's is on a command line. */
export const turnFiles = (folder: string) => ({
  /** The agent's shell line. */
  line: join(folder, 'line'),
  prompt: join(folder, 'prompt'),
  /** The conversation's id, which a client that names its own replaces. */
  conversation: join(folder, 'conversation'),
  /** Present after a turn that the client says has failed. */
  failure: join(folder, 'failure'),
});
