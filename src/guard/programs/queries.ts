import { Argv, listOf } from '../shell/argv.ts';
import type { ProgramCall, ProgramHandler } from '../shell/program-call.ts';
import { DELETES_DATA, REDIS } from './databases.ts';
import { readSource } from './read-source.ts';

const DESTRUCTIVE_SQL =
  /(?:^|[;\n)]|\*\/)[ \t]{0,80}(?:drop\s+(?!\s|(?:index|view|trigger|function|procedure|policy|temporary)\b)|truncate\s|delete\s+from\s|alter\s+table\s[^;]{0,400}\b(?:drop\s+(?!constraint|index|default|not\s)|delete\s)|update\s+\S+\s+(?:(?:as\s+)?\w+\s+)?set\s(?![^;]*\bwhere\b(?!\s+(?:1\s*=\s*1|true)\s*(?:;|$))))/i;
/** The same in the languages of MongoDB and Neo4j, and in the consoles of Rails, Django and Laravel. */
const DESTRUCTIVE_CALL =
  /\.(?:drop|dropDatabase|deleteMany|remove)\(|\.updateMany\(\s*\{\s*\}|\bdetach\s+delete\b|\.(?:delete|destroy)_all\b|\.all\(\)\.delete\(|(?:::|->)truncate\(/i;
const ROLLED_BACK = /^\s*begin\b(?![\s\S]*\b(?:commit|end)\b)[\s\S]*\brollback;?\s*$/i;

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
  // MySQL commits a DROP or a TRUNCATE at once.
  const isUndone = (text: string) => !/mysql|maria/.test(call.program) && ROLLED_BACK.test(text);
  return statementsOf(call).some(
    (text) => (DESTRUCTIVE_SQL.test(text) || DESTRUCTIVE_CALL.test(text)) && !isUndone(text),
  );
}

const server: ProgramHandler = (call) => {
  if (!call.args.includes('--dry_run') && destroysData(call))
    call.report({ type: 'risk', kind: 'irreversible', cost: DELETES_DATA });
};

/** Its database is a file, which a snapshot can hold. */
const embedded: ProgramHandler = (call) => {
  const argv = new Argv(call.args, '-cmd -c -init -separator');
  const [file] = argv.operands;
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
