// `npm run install-matrix -- [--user NAME]... [--way WAY]... [NODE]...`: installs the last commit in every way, for
// each Node program and user, under a path with spaces, and runs the demo there. Only root can name other users.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { root } from './prepare.js';

const STEP_TIMEOUT_MS = 600_000;

/** @typedef {{ name: string, uid: number, gid: number }} User */

/** @param {string} program @param {string[]} args */
const outputOf = (program, ...args) => execFileSync(program, args, { cwd: root, encoding: 'utf8' }).trim();

/** One user's empty home folder, with one Node first on the PATH. */
class Newcomer {
  /** @param {string} home @param {string} node @param {User} user */
  constructor(home, node, user) {
    this.home = home;
    this.user = user;
    const personal = /^(npm_|TILLER_|XDG_|(WAYLAND_)?DISPLAY$)/;
    this.env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !personal.test(name))),
      HOME: home,
      TMPDIR: home,
      PATH: [dirname(node), process.env.PATH].join(delimiter),
      npm_config_registry: outputOf('npm', 'config', 'get', 'registry'),
      npm_config_prefer_offline: 'true',
      // Anything that tried to compile would fail.
      CC: 'false',
      CXX: 'false',
    };
    mkdirSync(home);
    chownSync(home, user.uid, user.gid);
  }

  /** @param {string} cwd @param {string} program @param {string[]} args */
  run(cwd, program, ...args) {
    const { uid, gid } = this.user;
    const options = { cwd, env: this.env, uid, gid, timeout: STEP_TIMEOUT_MS };
    const { status, stdout, stderr, error } = spawnSync(program, args, { ...options, encoding: 'utf8' });
    if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed: ${error ?? stdout + stderr}`);
    return stdout.trim();
  }

  /** @param {string} bundle @param {string} name */
  clone(bundle, name) {
    this.run(this.home, 'git', 'clone', '--quiet', bundle, name);
    return join(this.home, name);
  }

  /** Gives the installed program. @param {string} source @param {string} name */
  install(source, name) {
    this.run(this.home, 'npm', 'install', '--global', '--prefix', join(this.home, name), source);
    return join(this.home, name, 'bin/tiller');
  }
}

/**
 * Each gives what the demo printed. An installed package must not lean on its source, so that is deleted first.
 * @type {Record<string, (newcomer: Newcomer, bundle: string) => string>}
 */
const WAYS = {
  clone: (newcomer, bundle) => newcomer.run(newcomer.clone(bundle, 'my clone'), 'npm', 'run', 'demo'),
  tarball(newcomer, bundle) {
    const clone = newcomer.clone(bundle, 'to pack');
    const tiller = newcomer.install(join(clone, newcomer.run(clone, 'npm', 'pack', '--silent')), 'from tarball');
    rmSync(clone, { recursive: true });
    return newcomer.run(newcomer.home, tiller, 'demo');
  },
  git(newcomer, bundle) {
    const clone = newcomer.clone(bundle, 'my remote');
    const tiller = newcomer.install(`git+${pathToFileURL(clone)}`, 'from git');
    rmSync(clone, { recursive: true });
    return newcomer.run(newcomer.home, tiller, 'demo');
  },
};

/** @param {string} printed */
function expectVerifiedReport(printed) {
  const report = /^Report: +(.+)$/m.exec(printed)?.[1];
  if (!report || !existsSync(report) || !readFileSync(report, 'utf8').includes('Proof: verified'))
    throw new Error(`The demo left no report of a verified goal:\n${printed}`);
}

/** @param {string} name @returns {User} */
function userNamed(name) {
  const user = { name, uid: Number(outputOf('id', '-u', name)), gid: Number(outputOf('id', '-g', name)) };
  if (![0, user.uid].includes(userInfo().uid)) throw new Error(`Only root can install as ${name}.`);
  return user;
}

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { user: { type: 'string', multiple: true }, way: { type: 'string', multiple: true } },
  });
  const { uid, username } = userInfo();
  const programs = positionals.length > 0 ? positionals : [process.execPath];
  return {
    nodes: programs.map((program) => {
      const path = resolve(process.env.INIT_CWD ?? '', program);
      if (!existsSync(path)) throw new Error(`There is no Node program at ${path}.`);
      return { path, version: outputOf(path, '--version') };
    }),
    users: (values.user ?? (uid === 0 ? [username, 'nobody'] : [username])).map(userNamed),
    ways: (values.way ?? Object.keys(WAYS)).map((name) => {
      const play = WAYS[name];
      if (!play) throw new Error(`--way is one of ${Object.keys(WAYS).join(', ')}, and not ${name}.`);
      return { name, play };
    }),
  };
}

/** Prints a line for the cell, and then why it failed. @param {string} cell @param {() => string} play */
function tryCell(cell, play) {
  const started = Date.now();
  try {
    expectVerifiedReport(play());
    console.log(`passed  ${cell} (${Math.round((Date.now() - started) / 1000)} s)`);
  } catch (error) {
    console.log(`FAILED  ${cell}`);
    complain(error);
  }
}

/** @param {unknown} error */
function complain(error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}

const scratch = mkdtempSync(join(tmpdir(), 'a b-'));
try {
  const { nodes, users, ways } = readArguments();
  const bundle = join(scratch, 'tiller.bundle');
  outputOf('git', 'bundle', 'create', '--quiet', bundle, 'HEAD');
  for (const path of [scratch, bundle]) chmodSync(path, 0o755);
  for (const node of nodes) {
    for (const user of users) {
      const newcomer = new Newcomer(join(scratch, user.name), node.path, user);
      for (const { name, play } of ways)
        tryCell(`${node.version}, ${user.name}, ${name}`, () => play(newcomer, bundle));
      rmSync(newcomer.home, { recursive: true });
    }
  }
} catch (error) {
  complain(error);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
