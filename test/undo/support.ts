import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { Project } from '../support/project.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { raw } from '../support/snapshots.ts';

export const AUTONOMOUS = { objective: 'Tidy up', acceptance_criteria: ['It is tidy'], autonomy: 'autonomous' };

/** Every file, link and folder of a project but `.git`, with its bytes and mode. Names are raw. */
export function treeOf(folder: string, inner = ''): Record<string, string> {
  const names = readdirSync(raw(folder, inner), 'latin1').filter((name) => inner + name !== '.git');
  const entries = names.flatMap((name): [string, string][] => {
    const [key, path] = [inner + name, raw(folder, inner + name)];
    const stat = lstatSync(path);
    const mode = stat.mode.toString(8);
    if (stat.isDirectory()) return [[key, mode], ...Object.entries(treeOf(folder, `${key}/`))];
    return [[key, stat.isSymbolicLink() ? `-> ${readlinkSync(path)}` : `${mode} ${readFileSync(path, 'latin1')}`]];
  });
  return Object.fromEntries(entries);
}

/** A repository with committed, changed, new and ignored files. */
export function workInProgress(box: Sandbox): Project {
  const project = new Project(box).commit({
    '.gitignore': '.env\ndata/\n*.mp4\nnode_modules/\n',
    'README.md': 'readme\n',
    'notes.txt': 'notes\n',
    'src/cart.js': 'cart\n',
    'src/tax.js': 'tax\n',
  });
  project.write('src/cart.js', 'cart, with a day of work\n');
  project.write('src/new.js', 'new\n');
  project.write('.env', 'PORT=3000\n', 0o600);
  return project;
}

/** Plays an agent's client: it calls the hooks as Claude Code does, and the test does what each tool would. */
export class HookedChat {
  #calls = 0;

  constructor(
    private readonly project: Project,
    private readonly id = 'chat-1',
  ) {}

  async hook(words: string, fields: object = {}): Promise<string> {
    const payload = JSON.stringify({ session_id: this.id, cwd: this.project.path, ...fields });
    const { code, stdout, stderr } = await this.project.cli(words.split(' '), payload);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    return stdout;
  }

  before(tool_name: string, tool_input: object): Promise<string> {
    return this.hook('guard', {
      hook_event_name: 'PreToolUse',
      tool_name,
      tool_input,
      tool_use_id: `t${++this.#calls}`,
    });
  }

  async tool(tool_name: string, tool_input: object, act: () => unknown): Promise<void> {
    expect(await this.before(tool_name, tool_input)).toBe('');
    await act();
    await this.hook('note tool', { tool_name, tool_input, tool_use_id: `t${this.#calls}` });
  }

  write(file: string, content: string): Promise<void> {
    return this.tool('Write', { file_path: `${this.project.path}/${file}`, content }, () =>
      this.project.write(file, content),
    );
  }
}
