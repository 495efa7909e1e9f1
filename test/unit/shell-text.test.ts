import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { opensPrompt } from '../../src/terminal/programs.ts';
import { kindOf } from '../../src/terminal/shell/contain.ts';
import { afterSetupStatements } from '../../src/terminal/shell/setup-statements.ts';
import { parseExports } from '../../src/terminal/shell/variables.ts';
import { check } from '../support/property.ts';

const prompts = (lines: string) =>
  lines.split(/\s*[,\n]\s*/).filter((line) => opensPrompt({ name: line.split(' ')[0] ?? '', args: line.split(' ') }));

test('a program that is on its way to a prompt is known by its arguments', () => {
  const opening = `bash -l, -zsh, bash --rcfile /tmp/rc -i, ssh host, ssh -p 22 -i key -oPort=N host, ssh host -p 22
    ssh -L 80:localhost:80 host, ssh -t host top, ssh host bash, ssh host sudo -i, sudo -i, sudo -u app -s, su - app
    docker exec -it web sh, docker compose exec web bash, kubectl exec -it pod -- sh, nix-shell -p jq, nix develop
    python3 /usr/bin/poetry shell, python3.12 -q, python -i app.py, python manage.py shell, node, psql app, sqlite3 dev.db, tmux a`;
  expect(prompts(opening)).toEqual(opening.split(/\s*[,\n]\s*/));
  const working = `bash build.sh, sh -c make, ssh -N -L 80:localhost:80 host, ssh host make -t, ssh git@host git-upload-pack x
    sudo make -s install, su app -c make, docker compose up, docker run -p 80:80 nginx, nix-shell --run make, nix build
    python3 -m http.server, python3 /usr/bin/poetry run app, node --test, node server.js, psql -f dump.sql, sqlite3 dev.db vacuum`;
  expect(prompts(working)).toEqual([]);
});

test.each([
  ['source .env && npm start', 'source .env && L&& npm start'],
  ['cd app; export A="b $C"\nserve', 'cd app; export A="b $C"; L\nserve'],
  ["export $(grep -v '^#' .env | xargs); serve", "export $(grep -v '^#' .env | xargs); L; serve"],
  ['# set up\neval "$(tool init -)"; serve', '# set up\neval "$(tool init -)"; L; serve'],
  ['. ~/.bashrc', '. ~/.bashrc; D'],
  ['source ~/.zshrc && serve', 'source ~/.zshrc && D&& L&& serve'],
  ...[
    'export A=1',
    'echo "a\nexport B=1; b"; serve',
    'cat <<E\nexport A=1\nb\nE',
    'cat <<-E; true\nexport A=1\nb\nE',
    '[[ a && b=1 && c ]]; serve',
    'export A=1; echo $_',
    'seq 9999 | while read n; do :; last=$n; :; done',
    'seq 9999 | while read n; set last $n; true; end',
    'echo a \\\nexport B; serve',
  ].map((same) => [same, same]),
])('a call is added only after whole set-up statements: %j', (command, expected) => {
  expect(afterSetupStatements(command, { variables: 'L', dotfile: 'D' })).toBe(expected);
});

test('the added calls change nothing that bash prints', () => {
  const piece = fc.constantFrom(
    ...[
      'export A=1',
      'A=$A$?',
      'echo $A $?',
      'eval false',
      ': <<E',
      'cat <<E',
      'E',
      '"',
      "'",
      '#',
      '(',
      ')',
      '{ ',
      '}',
    ],
    ...['; ', '; ', '\n', '\n', ' && ', ' || ', ' | cat', '$(', '\\', '`', ' '],
  );
  const command = fc.array(piece, { minLength: 3, maxLength: 12 }).map((pieces) => `export B=1; ${pieces.join('')}`);
  const script = 'L() { return; }; for text; do (eval "$text") 2>/dev/null </dev/null; echo "[$?]"; done';
  const printed = (commands: string[]) =>
    execFileSync('bash', ['--norc', '-c', script, 'bash', ...commands], { encoding: 'utf8' });
  check(
    fc.property(command, (text) => {
      const [before, after] = [text, afterSetupStatements(text, { variables: 'L' })].map((each) => printed([each]));
      expect(after).toBe(before);
    }),
    50,
  );
});

test.each(['C', 'C.UTF-8'])("bash's list of exports is read back byte for byte in the locale %s", (LC_ALL) => {
  const unit = fc.constantFrom(...'a7 \n\t\r\x01\x1b\x7f"\'\\$`é日=', '\ndeclare -x B="');
  check(
    fc.property(fc.string({ unit }), (A) => {
      const listing = execFileSync('/bin/bash', ['--norc', '-c', 'declare -ax L=(1); export -p'], {
        env: { A, LC_ALL },
      });
      const expected = { A: Buffer.from(A).toString('latin1'), LC_ALL };
      expect(Object.fromEntries(parseExports(listing.toString('latin1')))).toEqual(expected);
    }),
    50,
  );
});

test.each([
  [
    'session',
    ['exit', ' exit 3 # done', 'logout', 'make clean; exit', 'set -euo pipefail', "set -e\ntrap 'rm x' EXIT"],
  ],
  ['script', ['make || exit', 'make && exit', 'echo done; exit 0', 'set -e; make; exit', 'set -x -u; make']],
  ['indirect', ['source .env && npm start', 'cd web; . ./env.sh', 'eval "$(fnm env)"']],
  ['plain', ['echo hi', 'git add . && git commit', 'cat exit.txt', 'git diff --exit-code', 'set -x; make']],
])('a command is of the kind %s', (kind, commands) => {
  for (const command of commands) expect.soft(kindOf(command), command).toBe(kind);
});

test('a command with an exit after a condition never ends the shell, whatever is around it', () => {
  const statement = fc.constantFrom('set -e', 'trap : EXIT', 'exit', 'cd "a b"', '. ./x', 'if a; then b; fi', 'x=$(y)');
  const around = fc.array(statement, { maxLength: 4 });
  check(
    fc.property(around, around, fc.constantFrom('; ', '\n', ' && '), (before, after, separator) => {
      expect(kindOf([...before, 'make || exit 1', ...after].join(separator))).toBe('script');
    }),
  );
});
