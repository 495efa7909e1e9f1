import { Argv, listOf } from '../shell/argv.ts';
import type { ProgramCall, ProgramHandler } from '../shell/program-call.ts';
import { DELETES_DATA, REDIS } from './databases.ts';
import { readSource } from './read-source.ts';
import { isForTests, TEST_NAME } from './test-databases.ts';

const DESTRUCTIVE_SQL =
  /(?:^|[;\n)]|\*\/)[ \t]{0,80}(?:drop\s+(?!\s|(?:index|view|trigger|function|procedure|policy|temporary)\b)|truncate\s|delete\s+from\s|alter\s+table\s[^;]{0,400}\b(?:drop\s+(?!constraint|index|default|not\s)|delete\s)|update\s+\S+\s+(?:(?:as\s+)?\w+\s+)?set\s(?![^;]*\bwhere\b(?!\s+(?:1\s*=\s*1|true)\s*(?:;|$))))/i;
/** The same in the languages of MongoDB and Neo4j, and in the consoles of Rails, Django and Laravel. */
const DESTRUCTIVE_CALL =
  /\.(?:drop|dropDatabase|deleteMany|remove)\(|\.updateMany\(\s*\{\s*\}|\bdetach\s+delete\b|\.(?:delete|destroy)_all\b|\.all\(\)\.delete\(|(?:::|->)truncate\(|^\.restore /i;
const ROLLED_BACK = /^\s*begin\b(?![\s\S]*\b(?:commit|end)\b)[\s\S]*\brollback;?\s*$/i;
const DROPS_TEST_DATABASE = new RegExp(
  String.raw`\bdrop\s+database\s+(?:if\s+exists\s+)?["\x60]?${TEST_NAME}(?![\w-]|\W*,)`,
  'gi',
);
const NAMES_A_DATABASE = /\b(?:database|use)\s|\\c|getSiblingDB/i;
/** To MySQL, a schema is a database, and so is the name before a table's. */
const NAMES_A_SCHEMA = /\bschema\s|\w`?\.`?[a-z]/i;
const CONNECTION = '-d -D --dbname --database -h --host -P --port -U -u --user --username -c -e --eval -f -v';

function isOnTestDatabase({ program, args }: ProgramCall): boolean {
  const argv = new Argv(args, program === 'psql' ? `${CONNECTION} -p` : CONNECTION);
  const name = argv.values('-d -D --dbname --database')[0] ?? argv.operands[0];
  // MongoDB puts data in `test` whenever no database is named.
  if (program === 'mongosh' && /(^|\/)test(\?|$)/.test(name ?? '')) return false;
  return /^(psql|mysql|mariadb|mongosh)$/.test(program) && isForTests(name);
}

/** The statements in the arguments, on the input, and in the script files that either names. */
function statementsOf({ args, stdin, scope }: ProgramCall): string[] {
  const given = args.map((word) => word.replace(/^(--\w+=|-[ceQ](?=\w{4}))/, ''));
  const files = [
    ...given.map((word) => scope.locate(word.replace(/^(\.read|\\i|source) /, ''))),
    ...(stdin.inputs ?? []),
  ];
  const scripts = files.map((path) => (/\.(sql|cql|js)$/.test(path) && readSource(scope, path)) || '');
  return [...given, stdin.text ?? '', ...scripts].map((text) => text.replace(/'[^']*'/g, "''"));
}

function destroysData(call: ProgramCall): boolean {
  const isMySql = /mysql|maria/.test(call.program);
  // MySQL commits a DROP or a TRUNCATE at once.
  const isUndone = (text: string) => !isMySql && ROLLED_BACK.test(text);
  const statements = statementsOf(call).map((text) => text.replace(DROPS_TEST_DATABASE, ''));
  const leaves = (text: string) =>
    NAMES_A_DATABASE.test(text) || (isMySql && /\s/.test(text) && NAMES_A_SCHEMA.test(text));
  if (isOnTestDatabase(call) && !statements.some(leaves)) return false;
  return statements.some((text) => (DESTRUCTIVE_SQL.test(text) || DESTRUCTIVE_CALL.test(text)) && !isUndone(text));
}

const server: ProgramHandler = (call) => {
  if (!call.args.includes('--dry_run') && destroysData(call))
    call.report({ type: 'risk', kind: 'irreversible', cost: DELETES_DATA });
};

/** Its database is a file, which a snapshot can hold. */
const embedded: ProgramHandler = (call) => {
  const argv = new Argv(call.args, '-cmd -c -init -separator');
  const [file] = argv.operands;
  for (const [, name = ''] of call.args.join('\n').matchAll(/^\.(?:backup|save) +['"]?([^\s'"]+)['"]?$/gm))
    call.report({ type: 'write', path: call.scope.locate(name), destroys: 'file' });
  if (file === ':memory:' || argv.has('-readonly') || !destroysData(call)) return;
  if (file) call.report({ type: 'write', path: call.scope.locate(file), destroys: 'data' });
  else call.report({ type: 'risk', kind: 'irreversible', cost: DELETES_DATA });
};

/** Each line of its input is a command, as the tables know them from its arguments. */
const redis: ProgramHandler = ({ program, stdin, scope, run }) => {
  for (const line of stdin.text?.split('\n') ?? []) run([program, ...listOf(line)], scope, {});
};

/** For a program of which only some subcommands take statements. */
export function followQuery(call: ProgramCall): void {
  const line = [call.program, ...call.args].join(' ');
  const takesStatements =
    /^(wrangler d1 execute(?!.* --local)|turso db shell|prisma db execute|supabase db query|heroku pg:psql|bq .*query|wp db query|cockroach sql|snow sql|(manage\.py|django-admin) (db)?shell|rails r(unner)? |artisan tinker|typeorm query|(gcloud spanner|aws rds-data) .*execute)/;
  if (takesStatements.test(line)) server(call);
}

/** The clients of databases. */
export const QUERY_CLIENTS: [RegExp, ProgramHandler][] = [
  [/sqlite|sqlite3|duckdb|litecli/, embedded],
  [REDIS.names, redis],
  [
    /psql|pgcli|mysql|mycli|mysqlsh|mariadb|mongo|mongosh|clickhouse|clickhouse-client|sqlcmd|sqlplus|cqlsh|cypher-shell|snowsql|usql|trino|influx/,
    server,
  ],
];
