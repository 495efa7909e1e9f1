import { spawn } from 'node:child_process';

const TIMEOUT_MS = 5000;
const SYSTEM_PATH = '/usr/bin:/bin:/usr/sbin:/sbin';

/** What a short helper program prints, in the C locale. Empty when it can't be run. */
export function capture(
  program: string,
  args: readonly string[],
  stdin: number | 'ignore' = 'ignore',
): Promise<{ stdout: string; stderr: string }> {
  return new Promise((resolve) => {
    const printed = { stdout: '', stderr: '' };
    const child = spawn(program, args, {
      stdio: [stdin, 'pipe', 'pipe'],
      env: { LC_ALL: 'C', PATH: `${SYSTEM_PATH}:${process.env.PATH}`, HOME: process.env.HOME },
      timeout: TIMEOUT_MS,
      killSignal: 'SIGKILL',
    });
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.setEncoding('utf8').on('data', (text: string) => {
        printed[stream] += text;
      });
    }
    child.on('error', () => resolve(printed)).on('close', () => resolve(printed));
  });
}
