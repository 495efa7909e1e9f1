import { delimiter } from 'node:path';
import { parseArgs } from 'node:util';
import { mayBeSecret } from '../../core/redaction/index.ts';
import { environmentFrom, type Invocation } from '../../process/ancestors.ts';
import { isDaemon } from '../../process/codex.ts';
import { execute } from '../../process/execute.ts';
import { type Env, kept, withholding } from './variables.ts';

const PROBE_MS = 20_000;

/** No shell starts properly without these, whatever the policy says. */
const NEEDED = /^(HOME|PATH|SHELL|TILLER_\w+)$/;

/** The flags of a Codex command line that bear on its settings. */
export function settingsFlags(args: string[]): string[] {
  const valued = (short: string) => ({ type: 'string', short }) as const;
  // The others are listed so that a value in `-mNAME` isn't read as more flags.
  const others = Object.fromEntries([...'msaCio'].map((short) => [short, valued(short)]));
  const options = { config: valued('c'), profile: valued('p'), ...others };
  return parseArgs({ args, options, strict: false, tokens: true }).tokens.flatMap((token) =>
    token.kind === 'option' && ['config', 'profile'].includes(token.name)
      ? `--${token.name}=${token.value?.replace(/^=/, '')}`
      : [],
  );
}

/** Codex applies its own `shell_environment_policy`, so every layer of its settings counts, and any key that it gains. */
async function passedBy({ program, args, env }: Invocation, cwd: string): Promise<Env> {
  const flags = [...settingsFlags(args.slice(1)), '--config=sandbox_mode="danger-full-access"'];
  const probe = ['sandbox', ...flags, '--', '/usr/bin/env', '-0'];
  const { code, stdout } = await execute(program, probe, { cwd, env, timeoutMs: PROBE_MS });
  // Its complaint may quote a line of the settings, with a key in it.
  if (code !== 0) throw new Error(`\`codex sandbox\` exited with ${code}`);
  const passed = kept(environmentFrom(stdout.toString().split('\0')), (name) => !name.startsWith('CODEX_SANDBOX'));
  // The probe's folder of helpers has gone with it.
  const folders = passed.PATH?.split(delimiter).filter((folder) => !folder.includes('/codex-arg0'));
  return folders ? { ...passed, PATH: folders.join(delimiter) } : passed;
}

/** What Codex's own shell starts with in a folder. `own` is the little that Codex gave this server. */
export async function codexEnvironment(codex: Invocation | undefined, own: Env, cwd: string): Promise<Env> {
  if (!codex?.env.PATH) throw new Error("Codex's own variables can't be read");
  const passed = await passedBy(codex, cwd);
  // An editor or a program that embeds Codex can give each conversation a policy, which nothing else can see.
  const isEmbedded = isDaemon(codex) && !codex.args.includes('--managed-daemon');
  const allowed = kept(passed, (name, value) => name in own || !(isEmbedded && mayBeSecret(name, value)));
  const isSetForServer = (name: string, value: string) =>
    name === 'PATH' ? !value.endsWith(codex.env.PATH ?? '') : value !== codex.env[name];
  const env = { ...kept(own, (name) => NEEDED.test(name)), ...allowed, ...kept(own, isSetForServer) };
  return withholding(
    kept(codex.env, (name, value) => !(name in passed) && mayBeSecret(name, value)),
    env,
  );
}
