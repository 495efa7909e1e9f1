import * as childProcess from 'node:child_process';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { compileFunction } from 'node:vm';

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

const PARAMETERS = ['module', 'exports', 'require', '__dirname', '__filename', 'process'];
const compiled = new Map<string, ReturnType<typeof compileFunction>>();

/**
 * Runs the built command line inside the test's process, which saves starting Node. The bundle gets a `process` of its
 * own, so neither it nor a runtime that it starts sees the test's environment. It has no standard input and no signals.
 */
export function runInProcess(script: string, args: string[], env: Record<string, string>, cwd: string) {
  return new Promise<Finished>((resolve) => {
    const printed: Record<number, Buffer[]> = { 1: [], 2: [] };
    const text = (fd: number) => Buffer.concat(printed[fd] ?? []).toString();
    const replaced: Record<string, object> = {
      'node:fs': {
        ...fs,
        writeSync(fd: number, bytes: Buffer, ...more: number[]) {
          printed[fd]?.push(Buffer.from(bytes));
          return printed[fd] ? bytes.length : fs.writeSync(fd, bytes, ...more);
        },
      },
      // A command that runs programs in any other way fails here, and needs a process of its own.
      'node:child_process': {
        spawn: (program: string, words: string[], options: object) =>
          childProcess.spawn(program, words, { env, cwd, ...options }),
      },
    };
    const ownProcess = {
      argv: [process.execPath, script, ...args],
      env: { ...env },
      cwd: () => cwd,
      pid: process.pid,
      platform: process.platform,
      execPath: process.execPath,
      version: process.version,
      versions: process.versions,
      getuid: process.getuid,
      kill: process.kill,
      uptime: () => 0,
      once: () => {},
      getBuiltinModule: (name: string) => load(name),
      set exitCode(code: number) {
        resolve({ code, stdout: text(1), stderr: text(2) });
      },
    };

    function load(name: string): unknown {
      if (!name.endsWith('.cjs')) return replaced[name] ?? createRequire(script)(name);
      const bundle =
        compiled.get(name) ?? compileFunction(fs.readFileSync(name, 'utf8'), PARAMETERS, { filename: name });
      compiled.set(name, bundle);
      const module = { exports: {} };
      bundle(module, module.exports, load, dirname(name), name, ownProcess);
      return module.exports;
    }
    load(script);
  });
}
