import { execFileSync, spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openerIn, reopens } from '../../src/terminal/inner/openers.ts';
import { isShellPrompt } from '../../src/terminal/inner/prompt.ts';
import { encode, RECEIVE, withoutEcho } from '../../src/terminal/inner/transfer.ts';

test.for([
  ['cd app && nix-shell -p jq', 'nix-shell', undefined],
  ['sudo -u app -i', 'sudo', undefined],
  ['su - app', 'su app', undefined],
  ['ssh -p 2222 -i key me@far', 'ssh me@far', 'me@far'],
  ['ssh -t jump ssh far', 'ssh jump > ssh far', 'far'],
  ['docker exec -u root -it web bash', 'docker web', 'web'],
  ['docker compose exec web sh', 'docker web', 'web'],
  ['ssh far 2>&1', 'ssh far', 'far'],
  ["ssh -t far 'cd app; exec $SHELL -l'", 'ssh far', 'far'],
  ["docker exec -it web /bin/sh -c 'cd /app && bash'", 'docker web', 'web'],
  ['kubectl exec -it pod -- sh', 'kubectl pod', 'pod'],
] as const)('%s opens a shell', ([command, label, host]) => {
  const opener = openerIn(command);
  expect([opener?.label, opener?.host]).toEqual([label, host]);
});

test('other commands open none', () => {
  const commands = `bash build.sh, bash < script, echo ls | ssh far, ssh far ls, ssh -t far python3, ssh -N far, ssh far &
    ssh -T git@far, su -c ls, docker run nginx, docker exec -it db psql, ssh far || bash, read x; bash, bash; python3
    ssh far > log 2>&1, $SHELL build.sh, docker exec -it db sh -c psql, docker exec -it db python -c bash`;
  expect(commands.split(/, |\n\s*/).filter((command) => openerIn(command))).toEqual([]);
});

test('only a plain way back to a lost shell reopens it', () => {
  const lost = { host: 'far', opener: 'cd keys && ssh far' };
  const commands = ['cd keys && ssh far', 'ssh -v far', 'ssh near', 'make clean; ssh far', 'sudo -i', 'ssh far ls'];
  expect(commands.filter((command) => reopens(command, lost))).toEqual(commands.slice(0, 2));
});

test("a shell's prompt is told from another program's", () => {
  const isPrompt = (line: string) => isShellPrompt({ line, above: '' }, { takesPastes: true, isShell: false });
  const shells = [
    '$ ',
    '/ # ',
    'bash-5.2# ',
    '(venv) me@far:~/app$ ',
    '[me@far app]$ ',
    'far% ',
    'me@far ~> ',
    '➜  app ',
    '❯ ',
  ];
  const others = ['>>> ', '> ', 'shop=# ', 'mysql> ', 'irb(main):001> ', 'In [1]: ', '(gdb) ', 'Password: ', ' 45%'];
  const questions = ["me@far's password: ", 'Continue (yes/no/[fingerprint])? ', 'Update now? [Y/n] ', '--More--', ':'];
  expect([...shells, ...others, ...questions].filter(isPrompt)).toEqual(shells);
});

const code = fc
  .string({ unit: 'binary', minLength: 1, maxLength: 600, size: 'max' })
  .filter((it) => !it.includes('\0'));

test('code reaches a shell whole, or not at all', () => {
  const receive = (input: string) =>
    spawnSync('sh', ['-c', RECEIVE.replace('/dev/tty', '/dev/null')], { input, encoding: 'utf8' }).stdout;
  const job = '####\r\nGET /page#top\r\nbuild #0\r\n';
  fc.assert(
    fc.property(code, fc.nat(), (text, at) => {
      const sent = encode(text).join('');
      const gap = at % (sent.length - 1);
      expect(receive(sent)).toBe(text);
      expect(receive(sent.slice(0, gap) + sent.slice(gap + 1))).toBe('');
      expect(withoutEcho(Buffer.from(job + sent.replaceAll('\n', '\r\n') + job), sent).toString()).toBe(job + job);
    }),
    { numRuns: 20 },
  );
});

test('a shell that reads the rest of some code, from any byte on, runs none of it', () => {
  const sent = encode(`echo leaked\n${'echo '.repeat(400)}`).join('');
  const rests = [...sent.slice(0, 200)].map((_, start) => sent.slice(start)).join('');
  expect(execFileSync('sh', { input: `${rests}true\n`, stdio: ['pipe', 'pipe', 'ignore'] }).toString()).toBe('');
});
