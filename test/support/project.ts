import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Finished, finish, type Sandbox } from './sandbox.ts';

export const TWENTY_LINES = Array.from({ length: 20 }, (_, index) => `line-${index + 1}.\n`).join('');

/** A project in a sandbox, with real git. */
export class Project {
  readonly path: string;

  constructor(
    private readonly box: Sandbox,
    private readonly name = 'shop',
  ) {
    this.path = box.path(name);
    mkdirSync(this.path, { recursive: true });
    box.write('.gitconfig', '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n');
  }

  git(...args: string[]): string {
    return execFileSync('git', args, { cwd: this.path, env: this.box.env, encoding: 'utf8', stdio: 'pipe' });
  }

  write(file: string, content: string, mode?: number): string {
    return this.box.write(`${this.name}/${file}`, content, mode);
  }

  read(file: string): string {
    return readFileSync(join(this.path, file), 'utf8');
  }

  commit(files: Record<string, string>): this {
    for (const [file, content] of Object.entries(files)) this.write(file, content);
    for (const args of [
      ['init', '-q'],
      ['add', '-A'],
      ['commit', '-qm', 'Work'],
    ])
      this.git(...args);
    return this;
  }

  cli(args: string[], input = '', env: Record<string, string> = {}): Promise<Finished> {
    const child = this.box.spawn(args, env, this.path);
    child.stdin?.end(input);
    return finish(child);
  }

  /** Like `cli`, without the cost of a process. */
  run(args: string[], env: Record<string, string> = {}): Promise<Finished> {
    return this.box.runWith(args, env, this.path);
  }

  async json(...args: string[]) {
    return JSON.parse((await this.run(['--json', ...args])).stdout);
  }
}

/** Records its arguments in `gh-calls`, and is logged out while `gh-logged-out` exists. */
export function installStandInGh(box: Sandbox): void {
  const script = `#!/bin/sh
[ "$1" = auth ] && { [ ! -e "$HOME/gh-logged-out" ]; exit; }
echo "$*" >> "$HOME/gh-calls"
echo "https://github.example/me/shop/$1"
`;
  box.write('bin/gh', script, 0o755);
}
