import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { TestContext } from 'vitest';
import { locateBrowser } from '../../src/browser/locate.ts';
import { currentEnvironment } from '../../src/core/caller.ts';
import { quietly } from '../../src/core/files.ts';
import { condaProgram } from '../jobs/folders.ts';

const program = (name: string, from = name) => ({
  present: () => spawnSync('/bin/sh', ['-c', `command -v ${name}`]).status === 0,
  remedy: `apt install ${from}, or brew install ${from}`,
});

const condaApp = (name: string, file = name) => ({
  present: () => existsSync(condaProgram(name, file)),
  remedy: `micromamba create -p ~/.cache/tiller-ci/${name} -c conda-forge ${name}`,
});

/** What some tests need from the machine, and how to get it. */
const NEEDS = {
  bash: program('bash'),
  zsh: program('zsh'),
  fish: program('fish'),
  dash: program('dash'),
  vim: program('vim'),
  less: program('less'),
  git: program('git'),
  lsof: program('lsof'),
  ps: program('ps', 'procps'),
  top: program('top', 'procps'),
  jq: program('jq'),
  Xvfb: program('Xvfb', 'xvfb'),
  xdotool: program('xdotool'),
  python3: program('python3'),
  pytest: { ...program('pytest'), remedy: 'apt install python3-pytest, or brew install pytest' },
  make: program('make'),
  gcc: program('gcc'),
  adb: program('adb'),
  mksh: program('mksh'),
  ssh: program('ssh', 'openssh-client'),
  sshd: program('/usr/sbin/sshd', 'openssh-server'),
  tmux: program('tmux'),
  bwrap: { ...program('bwrap'), remedy: 'apt install bubblewrap' },
  unshare: { ...program('unshare'), remedy: 'apt install util-linux' },
  prlimit: { ...program('prlimit'), remedy: 'apt install util-linux' },
  setpriv: { ...program('setpriv'), remedy: 'apt install util-linux' },
  perl: program('perl'),
  chromium: {
    present: () => quietly(() => locateBrowser(undefined, currentEnvironment())) !== undefined,
    remedy: 'apt install chromium, or brew install --cask google-chrome',
  },
  linux: { present: () => process.platform === 'linux', remedy: 'run the tests on Linux' },
  root: {
    present: () => process.getuid?.() === 0,
    remedy: 'run the tests as root, so that they can mount a small disk',
  },
  dart: { ...program('dart'), remedy: 'micromamba install -c conda-forge dart-sdk, or brew install dart-sdk' },
  gitea: condaApp('gitea'),
  jupyterlab: condaApp('jupyterlab', 'jupyter-lab'),
};

export type Need = keyof typeof NEEDS;

const known = new Map<Need, boolean>();

/** Why a test can't run here, if it can't. Under CI nothing counts as missing, so the test fails instead. */
export function missing(...wanted: Need[]): string | undefined {
  if (process.env.CI === 'true') return undefined;
  for (const need of wanted) if (!known.has(need)) known.set(need, NEEDS[need].present());
  const absent = wanted.filter((need) => !known.get(need));
  return absent.map((need) => `needs ${need} (${NEEDS[need].remedy})`).join('; ') || undefined;
}

export function needs(context: Pick<TestContext, 'task' | 'skip'>, ...wanted: Need[]): void {
  const reason = missing(...wanted);
  context.skip(Boolean(reason), reason);
}
