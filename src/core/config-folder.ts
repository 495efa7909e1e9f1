import { join, resolve } from 'node:path';

/** Where everything of one runtime lives. */
export class ConfigFolder {
  readonly settings: string;
  readonly log: string;
  readonly events: string;
  readonly goals: string;
  readonly mailbox: string;
  readonly data: string;
  /** Has a file for each goal that is active or being checked. */
  readonly activeGoals: string;
  readonly approvals: string;
  readonly bin: string;

  constructor(readonly path: string) {
    this.settings = join(path, 'settings.json');
    this.log = join(path, 'tiller.log');
    this.events = join(path, 'events.jsonl');
    this.goals = join(path, 'goals');
    this.mailbox = join(path, 'mailbox');
    this.data = join(path, 'data');
    this.activeGoals = join(this.data, 'goals');
    this.approvals = join(this.data, 'approvals.json');
    this.bin = join(path, 'bin');
  }

  static locate(flag: string | undefined, env: NodeJS.ProcessEnv): ConfigFolder {
    const chosen = flag || env.TILLER_CONFIG;
    if (chosen) return new ConfigFolder(resolve(chosen));
    const home = () => env.HOME || process.getBuiltinModule('node:os').homedir();
    return new ConfigFolder(resolve(env.XDG_CONFIG_HOME || join(home(), '.config'), 'tiller'));
  }
}
