import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLIENTS, isSetUp } from '../../agents/setup/index.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { PRIVATE_FILE, quietly, readText } from '../../core/files.ts';

/** The person may run `tiller setup` meanwhile, so the client's files are read again after this long. */
const RECHECK_MS = 3000;

/** Whether the window should offer to set up an agent's client. It stops once the person has answered. */
export class SetupOffers {
  readonly #path: string;
  readonly #known = new Map<string, { isDue: boolean; at: number }>();

  constructor(private readonly config: ConfigFolder) {
    this.#path = join(config.data, 'setup-answered.txt');
  }

  isDue(agent: string, env: Record<string, string>): boolean {
    const client = CLIENTS.find((name) => name === agent);
    const known = this.#known.get(agent);
    if (!client || (known && (!known.isDue || performance.now() - known.at < RECHECK_MS))) return known?.isDue ?? false;
    const isDue =
      !readText(this.#path)?.split('\n').includes(client) && quietly(() => isSetUp(client, this.config, env)) !== true;
    this.#known.set(agent, { isDue, at: performance.now() });
    return isDue;
  }

  answered(client: string): void {
    appendFileSync(this.#path, `${client}\n`, { mode: PRIVATE_FILE });
    this.#known.set(client, { isDue: false, at: 0 });
  }
}
