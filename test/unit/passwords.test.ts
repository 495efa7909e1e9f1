import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isSecretName, MASK, maskKeys, maskSecrets } from '../../src/core/redaction/index.ts';
import { check } from '../support/property.ts';

/** In these texts, « and » surround what must be masked. */
const plain = (marked: string) => marked.replace(/[«»]/g, '');
const masked = (marked: string) => marked.replace(/«[^»]*»/g, MASK);

describe('passwords', () => {
  test.each([
    'DB_PASSWORD=«hunter2»',
    'export MYSQL_PWD="«two words»"; make',
    "GH_PAT='«x»' gh pr list",
    'PGPASSWORD=«x» psql -h db',
    'DB_PASS=«a&b;c#d»',
    'STRIPE_KEY=«abc»',
    'SECRET_KEY_BASE = «abc»',
    'spring.datasource.password=«abc»',
    'java -Ddb.password=«abc» -jar app.jar',
    'docker run -e "POSTGRES_PASSWORD=«abc»" postgres',
    '//registry.example/:_authToken=«abc»',
    'DATABASE_URL=postgres://app:«pw»@db:5432/shop',
    'redis://:«pw»@cache',
    'mysql://root:«p@ss/w#rd»@db/shop?user=a@b',
    'postgres://app:«1234»@db/shop',
    'git clone https://«0123456789abcdef01»@git.example/shop',
    'http://shop.test/login?user=ada&password=«pw»&next=1',
    'password=«pw»&user=ada',
    'Server=db;User Id=sa;Pwd=«pw»;Encrypt=true',
    '{"user":"ada","password":"«a \\"b»","pin":«1234»,"apiKey": "«k»"}',
    'curl -d "{\\"password\\":\\"«pw»\\"}" shop.test',
    "{ password: '«pw»' }",
    '  password: «hunter2»',
    '  token: «abc12345»',
    'tool --password «pw» --api-key=«k» --token "«a b»" --verbose',
    'mysql -u root -p«pw» shop',
    "mysqldump -p'«a b»' shop",
    'sshpass -p «pw» ssh -p 22 host',
    'docker login -u ada -p «pw» registry.example',
    'redis-cli -h cache -a «pw» ping',
    'curl -u ada:«pw» shop.test',
    "curl -H 'Authorization: Basic «YWRhOnB3»' -H 'X-Api-Key: «k1»' shop.test",
    'Cookie: «sid=1; theme=dark»',
    "ALTER USER app WITH PASSWORD '«pw»';",
    'aws configure set aws_secret_access_key «abc»',
    'echo «pw» | sudo -S true',
    'machine git.example login ada password «pw»',
    'db:5432:shop:app:«pw»',
    '<password>«pw»</password>',
    'DBPASS=«pw» API_KEYS=«a,b» VAULT_SECRET_ID=«abc»',
    'AUTH_HEADER="«Basic YWRhOnB3»"',
    'CHAT_WEBHOOK_URL=«https://chat.example/hooks/1/abc»',
    'DATABASE_URL=root:«p@ss»@tcp(db:3306)/shop',
    'ENV DB_PASSWORD «pw»',
    "define( 'DB_PASSWORD', '«pw»' );",
    '- name: DB_PASSWORD\n  value: «pw»',
    'npm config set password «pw» and so on',
  ])('are masked in %s', (marked) => {
    expect(maskSecrets(plain(marked))).toBe(masked(marked));
    expect(maskSecrets(masked(marked))).toBe(masked(marked));
  });

  test.each([
    'PGPASSWORD=$DB_PASSWORD psql',
    'TOKEN="$(gh auth token)" make',
    'PASSWORD= make',
    'PWD=/home/ada PATH=/bin PASSWORD_FILE=/run/pw SSH_AUTH_SOCK=/tmp/a',
    '--- PASS: TestLogin (0.00s)',
    'pass=5 fail=0',
    'SyntaxError: Unexpected token: }',
    'src/auth.ts:12:3 and src/token.ts: error',
    '{"max_tokens":100,"sort_key":"name","hasPassword":true}',
    'const password = ctx.inputs.password;',
    'http://localhost:3000/users/@ada and git@git.example:shop.git and ssh://git@host:22/shop',
    'mysql -u root -p shop; mkdir -p a; docker run -p 80:80 -u 1000:1000 web',
    'docker login --password-stdin < file; psql --no-password shop',
    'Password:\nnext line',
    'The server should set cookie on login, and users can set password by mail',
    '{"passwordError":"Too short","cookieBanner":"dismissed","authStatus":"signed in","passRate":"90%"}',
  ])('are not seen in %s', (text) => {
    expect(maskSecrets(text)).toBe(text);
  });

  test('take the rest of their line in a settings file', () => {
    const file = 'PORT=3000\nDB_PASSWORD=«correct horse»\nDEBUG=1\n';
    expect(maskSecrets(plain(file), { isOutput: true })).toBe(masked(file));
  });

  test.each(['token=a&', '"token":1,', 'token='])('are masked in a long run of %s with no space in it', (part) => {
    expect(maskSecrets(part.repeat(40_000))).not.toContain(part.repeat(2));
  });

  test('that are known are masked anywhere, unless they are ordinary words', () => {
    expect(maskSecrets('postgres said tr0ub4dor', { known: ['postgres', 'tr0ub4dor'] })).toBe(`postgres said ${MASK}`);
  });

  test('of any characters are masked whole in quotes', () => {
    const password = fc.stringMatching(/^[a-z]\d[ -&(-~]{4,20}$/);
    check(
      fc.property(fc.constantFrom('DB_PASSWORD=', '--password ', 'secret: '), password, (lead, value) => {
        expect(maskSecrets(`run ${lead}'${value}' now`)).toBe(`run ${lead}'${MASK}' now`);
      }),
    );
  });

  test('are known by their names', () => {
    const secret =
      'PGPASSWORD MYSQL_PWD GH_PAT SENTRY_DSN APP_KEY newPassword user[password] x-api-key npm_config__auth';
    const other = 'PWD OLDPWD PATH COMPAT key primaryKey GIT_AUTHOR_NAME XAUTHORITY TOKENIZERS_PARALLELISM GIT_ASKPASS';
    expect(`${secret} ${other}`.split(' ').filter(isSecretName)).toEqual(secret.split(' '));
  });
});

describe('a private key', () => {
  const line = 'b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtz';
  const [begin, end] = ['BEGIN', 'END'].map((edge) => `-----${edge} RSA PRIVATE KEY-----`);

  test.each([
    ['whole', `${begin}\n«${line}»\n«${line}»\n«QUJD==»\n${end}\n`],
    ['as its first lines', `${begin}\n«${line}»\nand then other words\n`],
    ['as its last lines', `«${line}»\n«QUJD==»\n${end}\n`],
    ['with line numbers', `  1\t${begin}\n  2\t«${line}»\n  3\t«${line}»\n  4\t${end}\n`],
    ['with a short line after a number', `  1\t${begin}\n  2\t«${line}»\n  3\t«QUJD==»\n  4\t${end}\n`],
    ['as grep prints it', `keys/id:1:${begin}\r\nkeys/id:2:«${line}»\r\nkeys/id:3:«QUJD»\r\nkeys/id:4:${end}\r\n`],
    ['in a diff', `+${begin}\n+«${line}»\n+«QUJD==»\n+${end}\n`],
    ['in colour', `${begin}\n\x1b[1;32m«${line}»\n\x1b[m\x1b[K«QUJD==»\n${end}\n`],
    ["in a program's strings", `'${begin}\\n' +\n  '«${line}»\\n' +\n  '«QUJD==»\\n' +\n  '${end}'`],
    ['on one line', `${begin} «${line}» «QUJD==» ${end}`],
    ['in JSON', `{"private_key":"${begin}\\n«${line}»\\n«QUJD==»\\n${end}\\n"}`],
    ['with fields', `${begin}\nProc-Type: 4,ENCRYPTED\n\n«${line}»\n${end}\n`],
  ])('is masked %s', (_, marked) => {
    expect(maskKeys(plain(marked))).toBe(masked(marked));
  });

  test('leaves a certificate beside it alone', () => {
    const certificate = `-----BEGIN CERTIFICATE-----\n${line}\n-----END CERTIFICATE-----\n`;
    const marked = `${certificate}${begin}\n«${line}»\n${end}\n${certificate}`;
    expect(maskKeys(plain(marked))).toBe(masked(marked));
  });
});
