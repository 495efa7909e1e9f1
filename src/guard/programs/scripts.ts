// The scripts of package.json, which can hide a deployment or a reset behind any name.
import { statSync } from 'node:fs';
import { posix } from 'node:path';
import { quietly, readText } from '../../core/files.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { isBeyondUndo } from '../effects.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramCall } from '../shell/program-call.ts';
import { NODE_MANAGER } from './packages.ts';

/** The managers' own commands that have the name of a program which the guard knows, or often of a script. */
const OWN_COMMAND = /^(install|rm|unlink|patch|env|set|init|fetch|exec|publish|pack|version|node|add|remove|config)$/;

/** Tests reset their own databases, and do so at every run. */
const TESTS = /^(test|e2e)\b/;

/** npm sets this for a script. Here it holds each script that led to this one, which ends a cycle. */
const RUNNING = 'npm_lifecycle_event';

function packageAbove(folder: string): { folder: string; scripts: Record<string, unknown> } | undefined {
  const file = `${folder}/package.json`;
  const text = quietly(() => statSync(file).isFile() && readText(file));
  if (!text) return folder.length > 1 && folder.startsWith('/') ? packageAbove(posix.dirname(folder)) : undefined;
  const manifest = parseJson(text);
  return { folder, scripts: isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts : {} };
}

/** A script's own housekeeping is the project's business, so only what nobody can undo counts. */
export function followScript(call: ProgramCall): void {
  const { program, args, scope } = call;
  if (!/^(npm|pnpm|yarn|bun)$/.test(program)) return;
  const argv = new Argv(args, `${NODE_MANAGER.valued} ${NODE_MANAGER.folder}`, program !== 'npm');
  const isExplicit = /^run(-script)?$/.test(argv.operands[0] ?? '');
  if (isExplicit && program === 'npm') argv.operands.shift();
  else if (isExplicit) argv.shift();
  const [name, ...rest] = argv.operands;
  if (!name || TESTS.test(name) || (!isExplicit && (program === 'npm' || OWN_COMMAND.test(name)))) return;

  const inner = scope.fork();
  for (const folder of argv.values(NODE_MANAGER.folder)) inner.enter(folder);
  const found = scope.host === undefined ? packageAbove(inner.cwd) : undefined;
  const extra = rest.filter((word, at) => word !== '--' || at > 0);
  if (typeof found?.scripts[name] !== 'string') {
    // All but npm go on to look for a program of that name.
    if (program !== 'npm') call.run([name, ...extra], inner);
    return;
  }
  const running = inner.get(RUNNING) ?? [];
  const id = `${found.folder} ${name}`;
  if (running.includes(id)) return;
  inner.set(RUNNING, [...running, id]);
  call.keeping(isBeyondUndo, () => {
    for (const script of [`pre${name}`, name, `post${name}`]) {
      const code = found.scripts[script];
      const words = script === name ? extra.map(shellQuote) : [];
      if (typeof code === 'string') call.script([code, ...words].join(' '), inner.fork(found.folder));
    }
  });
}
