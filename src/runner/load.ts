import { createRequire, register } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction, constants } from 'node:vm';
import type { Code } from '../core/code.ts';
import { messageOf, TillerError } from '../core/errors.ts';

const PARAMETERS = ['exports', 'require', 'module', '__filename', '__dirname'];

export type EntryPoint = (argument: unknown, ...more: unknown[]) => unknown;

/** Undefined for an ES module. A function that is declared and not exported is found too. */
function compile({ source, filename, entrypoint }: Code) {
  const body = `${source}\n;return typeof ${entrypoint} === 'function' ? ${entrypoint} : undefined;`;
  try {
    compileFunction(source, PARAMETERS, { filename });
    return compileFunction(body, PARAMETERS, {
      filename,
      importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
    });
  } catch (error) {
    if (/\bexport\b/.test(source)) return undefined;
    throw syntaxError(error instanceof Error ? (error.stack ?? '') : '', messageOf(error));
  }
}

/** Node puts the place on the first line of what it says. */
function syntaxError(report: string, message: string): TillerError {
  const line = /^.*:(\d+)$/m.exec(report)?.[1];
  const details = { line: line && Number(line) };
  return new TillerError('syntax_error', `SyntaxError${line ? ` in line ${line}` : ''}: ${message}`, details);
}

/** Runs none of it. */
export function checkSyntax(code: Code): void {
  if (!compile(code)) checkModule(code);
}

function checkModule({ source }: Code): void {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { status, stderr } = spawnSync(process.execPath, ['--check', '--input-type=module'], {
    input: source,
    encoding: 'utf8',
  });
  if (status !== 0) throw syntaxError(stderr, /^SyntaxError: (.*)/m.exec(stderr)?.[1] ?? stderr.slice(0, 300));
}

export async function load(code: Code): Promise<EntryPoint> {
  const { filename, entrypoint } = code;
  const run = compile(code);
  const module: { exports: unknown } = { exports: {} };
  const { exports } = module;
  const declared = run?.call(exports, exports, createRequire(filename), module, filename, dirname(filename));
  const exported = run ? module.exports : await importModule(code);
  const fallback: unknown = Reflect.get(Object(exported), 'default');
  for (const holder of [exported, fallback]) {
    const named: unknown = Reflect.get(Object(holder), entrypoint);
    if (typeof named === 'function') return named.bind(holder);
  }
  const unnamed = ['main', 'decide'].includes(entrypoint) ? [exported, fallback] : [];
  const bare = [...unnamed, declared].find((it) => typeof it === 'function');
  if (bare) return bare as EntryPoint;
  const message = `The code exports no function ${entrypoint}. Write module.exports = async (ctx) => ..., or export function ${entrypoint}(ctx).`;
  throw new TillerError('unsupported_entrypoint', message);
}

/** Imports the text that was read at the start under its file's address, so that its own imports resolve from there. */
async function importModule(code: Code): Promise<unknown> {
  const url = `${pathToFileURL(code.filename)}?frozen`;
  const hooks = `let frozen;
    export const initialize = (data) => { frozen = data; };
    export const resolve = (name, context, next) => name === frozen.url ? { url: name, shortCircuit: true } : next(name, context);
    export const load = (url, context, next) =>
      url === frozen.url ? { format: 'module', source: frozen.source, shortCircuit: true } : next(url, context);`;
  register(`data:text/javascript,${encodeURIComponent(hooks)}`, { data: { url, source: code.source } });
  return import(url).catch((error) => {
    if (error instanceof SyntaxError) checkModule(code);
    throw error;
  });
}
