import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { execute } from '../../process/execute.ts';
import { findProgram } from '../../process/programs.ts';
import { noXcode } from './refusals.ts';

export interface XcrunResult<Output> {
  ok: boolean;
  output: Output;
  /** The tool's own words on a failure. */
  said: string;
}

/** Runs simctl and devicectl. */
export class Xcrun {
  readonly #path: string | undefined;

  constructor(readonly env: Record<string, string>) {
    this.#path = findProgram('xcrun', env, '/');
  }

  get isInstalled(): boolean {
    return this.#path !== undefined;
  }

  get path(): string {
    if (this.#path === undefined) throw noXcode();
    return this.#path;
  }

  simctl(args: string[], deadline: Deadline): Promise<XcrunResult<string>> {
    deadline.step(`running simctl ${args[0]}`);
    return this.#run(['simctl', ...args], deadline);
  }

  /** Its only stable output is the JSON that it writes to a file. Options go first: after a bundle id they are the app's. */
  async devicectl(command: string[], args: string[], deadline: Deadline): Promise<XcrunResult<unknown>> {
    deadline.step(`running devicectl ${command.join(' ')}`);
    const { output, ...answer } = await withFile('answer.json', (path) =>
      this.#run(['devicectl', ...command, '--quiet', '--json-output', path, ...args], deadline),
    );
    const json = parseJson(output.toString());
    if (!isRecord(json)) return { ok: false, output: undefined, said: answer.said };
    const said = reasonsIn(json.error).join(' ') || answer.said;
    return { ok: answer.ok && json.error === undefined, output: json.result, said };
  }

  async #run(args: string[], deadline: Deadline): Promise<XcrunResult<string>> {
    const { path, env } = this;
    deadline.throwIfCancelled();
    if (deadline.expired) throw deadline.timeout();
    try {
      const running = execute(path, args, { cwd: '/', env, timeoutMs: deadline.remaining });
      const { code, stdout, stderr } = await deadline.race(running);
      return { ok: code === 0, output: stdout.toString(), said: stderr };
    } catch (error) {
      throw hasCode(error, 'timeout') ? deadline.timeout() : error;
    }
  }
}

/** Gives a tool a private file to write, and returns what it wrote as the output. */
export async function withFile(
  name: string,
  run: (path: string) => Promise<XcrunResult<unknown>>,
): Promise<XcrunResult<Buffer>> {
  const folder = await mkdtemp(join(tmpdir(), 'tiller-xcode-'));
  const path = join(folder, name);
  try {
    return { ...(await run(path)), output: await readFile(path).catch(() => Buffer.alloc(0)) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The cause is often in an error that is nested in another. */
function reasonsIn(error: unknown): string[] {
  if (!isRecord(error)) return [];
  return Object.entries(error).flatMap(([key, value]) =>
    key.startsWith('NSLocalized') && isRecord(value) && typeof value.string === 'string'
      ? [value.string]
      : reasonsIn(value),
  );
}
