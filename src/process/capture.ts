import { execute } from './execute.ts';

const SYSTEM_PATH = '/usr/bin:/bin:/usr/sbin:/sbin';

/** After its complaint, a shell may quote a whole line of the longest command. */
const LIMITS = { timeoutMs: 5000, errorLength: 4 * 1024 * 1024 };

/** What a short helper program prints, in the C locale. Empty when it can't be run to its end. */
export function capture(program: string, args: readonly string[], input?: number) {
  const { PATH, HOME } = process.env;
  const env = { LC_ALL: 'C', PATH: `${SYSTEM_PATH}:${PATH}`, ...(HOME && { HOME }) };
  return execute(program, args, { cwd: '/', env, input, ...LIMITS }).then(
    ({ stdout, stderr }) => ({ stdout: stdout.toString(), stderr }),
    () => ({ stdout: '', stderr: '' }),
  );
}
