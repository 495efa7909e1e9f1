import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { access, constants, cp, mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { DemoFailure } from './failure.ts';

/** A program and its first arguments. */
export type ProgramWords = readonly [string, ...string[]];

/** The window's shell is bash with a HOME of its own, so it reads none of the person's dotfiles and leaves their history alone. */
const HOME_FILES = {
  bash: '#!/bin/sh\nHOME=${0%/*} BASH_SILENCE_DEPRECATION_WARNING=1 exec bash "$@"',
  '.bashrc': String.raw`PS1='\[\e[36m\]\W\[\e[0m\] $ '`,
  '.bash_profile': '. ~/.bashrc',
  '.hushlogin': '',
};

/** It waits for its input to end, so the runtime stops even if the demo is killed. */
const STOP_AT_END_OF_INPUT = 'read -r _; "$@" runtime stop || "$@" runtime stop --force';

/** A temporary folder with a copy of the shop and a runtime of its own. Only the results stay in it. */
export class ScratchProject {
  readonly results = realpathSync(mkdtempSync(join(tmpdir(), 'tiller-demo-')));
  readonly home = join(this.results, 'scratch');
  readonly shop = join(this.home, 'shop');
  readonly config = join(this.home, 'config');
  readonly #bin = join(this.home, 'bin');
  readonly env = environmentFor(this.config, this.#bin);
  #stopRuntime: (() => Promise<unknown>) | undefined;

  constructor(readonly tiller: ProgramWords) {}

  async start(example: string, browser: object): Promise<void> {
    await cp(example, this.shop, { recursive: true });
    for (const [name, content] of Object.entries(HOME_FILES))
      await writeFile(join(this.home, name), `${content}\n`, { mode: 0o700 });
    await mkdir(this.#bin);
    await symlink(process.execPath, join(this.#bin, 'node'));
    await mkdir(this.config, { mode: 0o700 });
    const ownBash = join(this.home, 'bash');
    // Some systems let no program in the temporary folder run.
    const shell = await access(ownBash, constants.X_OK).then(
      () => ownBash,
      () => 'bash',
    );
    await writeFile(join(this.config, 'settings.json'), JSON.stringify({ browser, terminal: { shell } }));

    const stopper = spawn('/bin/sh', ['-c', STOP_AT_END_OF_INPUT, 'sh', ...this.tiller], {
      env: this.env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const stopped = once(stopper, 'close');
    this.#stopRuntime = () => {
      stopper.stdin.destroy();
      return stopped;
    };
    await this.cli('runtime', 'start');
  }

  /** Ctrl+C doesn't reach it: a start that was cut short would leave a runtime that nothing can find yet. */
  async cli(...words: string[]): Promise<string> {
    const [program, ...first] = this.tiller;
    const child = spawn(program, [...first, ...words], { env: this.env, detached: true });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    if (code !== 0) throw new DemoFailure('demo_failed', `\`tiller ${words.join(' ')}\` failed. ${stderr.trim()}`);
    return stdout;
  }

  async end(): Promise<void> {
    await this.#stopRuntime?.();
    for (const folder of [...movedProfilesIn(this.config), this.home])
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A snap or a Flatpak keeps its profiles in a folder of its own, and the config folder has only links to them. */
function movedProfilesIn(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return movedProfilesIn(path);
    const target = entry.isSymbolicLink() ? readlinkSync(path) : '';
    return basename(dirname(target)) === 'tiller-profiles' ? [target] : [];
  });
}

/** Nothing in it leads to the person's own runtime, and `node` is the one that runs the demo. */
function environmentFor(config: string, bin: string): Record<string, string> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(TILLER_.*|PORT|HISTFILE)$/.test(name));
  return {
    ...Object.fromEntries(inherited.map(([name, value = '']) => [name, value])),
    PATH: [bin, process.env.PATH ?? '/usr/bin:/bin'].join(delimiter),
    TILLER_CONFIG: config,
  };
}
