import { posix } from 'node:path';
import { z } from 'zod';
import { ShellScope } from '../../guard/shell/scope.ts';
import { inTime } from '../in-time.ts';
import { soundsLikeProduct } from '../runners/names.ts';
import { codeSettings, importsOf } from '../settings/code.ts';
import { resolveModule } from '../settings/read.ts';
import type { Subject } from '../subject.ts';
import { baselinesIn } from './baselines.ts';
import type { Files } from './files.ts';
import type { Footing } from './footing.ts';
import { needProgram, type Place } from './place.ts';
import { followProgram } from './programs.ts';
import { followCode } from './shell.ts';

const MAX_IMPORTS = 200;

const fixedScript = z.object({
  code: z.object({ source: z.string(), filename: z.string() }),
  cwd: z.string().optional(),
  inputs: z.unknown().optional(),
});

/** What a check rests on, among these files. */
export function footingOf({ check, root, cwd, env }: Subject, files: Files): Footing {
  const found: Footing = {
    steps: [],
    missing: new Set(),
    settings: [],
    suites: [],
    expected: new Set(),
    inputs: new Set(),
    programs: new Map(),
    followed: new Set(),
    makefiles: new Set(),
    targets: new Map(),
    isCut: false,
  };
  const place: Place = {
    files,
    root,
    env,
    found,
    follow: followCode,
    run: followProgram,
    shell: { scope: new ShellScope(cwd, env), stopsOnError: false, failsWithPipe: false, exported: new Map() },
    trail: [{ path: undefined, name: 'the check' }],
    guard: '',
    settings: [],
    decides: true,
    isExempt: false,
    isShellIgnored: false,
    capturedAt: 'command' in check && check.outputMatches !== undefined ? 0 : undefined,
    hasSequel: false,
    depth: 0,
  };
  try {
    inTime(() => followCheck(check, place, cwd));
  } catch {
    // Some file is too slow or too deeply nested to read.
    found.isCut = true;
  }
  return found;
}

function followCheck(check: Subject['check'], place: Place, folder: string): void {
  if ('command' in check) {
    needProgram({ name: 'bash', place });
    followCode(check.command, place);
  } else {
    const { code, cwd = folder, inputs = {} } = fixedScript.safeParse(check.script).data ?? {};
    if (!code) return;
    const helpers = new Set<string>();
    followImports(code.filename, code.source, place, helpers);
    const texts = [code.source, JSON.stringify(inputs), ...[...helpers].map((file) => place.files.read(file) ?? '')];
    for (const baseline of baselinesIn(texts, cwd)) place.found.expected.add(baseline);
  }
}

/** A Script's own source is fixed when the goal starts. The helpers that it imports are read afresh at each run. */
function followImports(path: string, source: string, place: Place, seen: Set<string>): void {
  for (const name of importsOf(path, source)) {
    const file = resolveModule(name, posix.dirname(path), place.files);
    if (!file || seen.has(file) || seen.size > MAX_IMPORTS || soundsLikeProduct(posix.relative(place.root, file)))
      continue;
    seen.add(file);
    const text = place.files.read(file) ?? '';
    place.found.settings.push(...codeSettings(file, text, {}));
    followImports(file, text, place, seen);
  }
}
