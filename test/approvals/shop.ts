import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { Project } from '../support/project.ts';
import type { Sandbox } from '../support/sandbox.ts';

/** A project with files to lose, and a stand-in for `dropdb` that only writes down its arguments. */
export class Shop extends Project {
  constructor(readonly sandbox: Sandbox) {
    super(sandbox);
    this.commit({ 'src/cart.js': 'cart\n', 'src/tax.js': 'tax\n', 'notes.txt': 'notes\n', 'todo.txt': 'todo\n' });
    sandbox.write('bin/dropdb', '#!/bin/sh\necho "$*" >> "$HOME/dropped"\n', 0o755);
    sandbox.write('dropped', '');
    sandbox.variables.PATH = `${sandbox.path('bin')}:${sandbox.env.PATH}`;
  }

  has(file: string): boolean {
    return existsSync(`${this.path}/${file}`);
  }

  get dropped(): string[] {
    return this.sandbox.read('dropped').split('\n').filter(Boolean);
  }

  /** The request that waits for the person, once there is one. */
  async waiting() {
    const find = async () =>
      (await this.json('approvals')).approvals.find(({ status }: { status: string }) => status === 'pending');
    await expect.poll(find).toBeDefined();
    return find();
  }

  /** Who approved each command that went ahead. */
  async approvedBy(): Promise<string[]> {
    const { stdout } = await this.run(['events', '--since', '0', '--no-follow']);
    const events = stdout.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
    return events.flatMap(({ kind, command, approved_by }) =>
      kind === 'approval.used' ? `${approved_by}: ${command}` : [],
    );
  }
}

export const AUTONOMOUS = { objective: 'Tidy up', acceptance_criteria: ['It is tidy'], autonomy: 'autonomous' };

/** A shell script whose lines the guard doesn't read, so that only the runtime can stop its `tiller` commands. */
export const unreadable = (...lines: string[]) => `if true; then\n${lines.join('\n')}\nfi\n`;
