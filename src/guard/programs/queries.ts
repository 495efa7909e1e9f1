import { statSync } from 'node:fs';
import { quietly, readText } from '../../core/files.ts';
import { Argv } from '../shell/argv.ts';
import type { ProgramCall, ProgramHandler } from '../shell/program-call.ts';
import { DELETES_DATA } from './databases.ts';

const MAX_SCRIPT_BYTES = 1024 * 1024;

const DESTRUCTIVE_SQL =
  /(?:^|[;\n)]|\*\/)[ \t]{0,80}(?:drop\s|truncate\s|delete\s+from\s|alter\s+table\s[^;]{0,400}\b(?:drop\s+(?!constraint|index|default|not\s)|delete\s)|update\s+\S+\s+(?:(?:as\s+)?\w+\s+)?set\s(?![^;]*\bwhere\b(?!\s+(?:1\s*=\s*1|true)\s*(?:;|$))))/i;
/** The same in the languages of MongoDB, Neo4j and Redis. */
const DESTRUCTIVE_CALL =
  /\.(?:drop|dropDatabase|deleteMany|remove)\(|\.updateMany\(\s*\{\s*\}|\bdetach\s+delete\b|^\s*flush(?:all|db)\b/im;
const ROLLED_BACK = /^\s*begin\b(?![\s\S]*\b(?:commit|end)\b)[\s\S]*\brollback;?\s*$/i;

/** The statements in the arguments, on the input, and in the .sql files that either names. */
function statementsOf({ args, stdin, scope }: ProgramCall): string[] {
  const given = args.map((word) => word.replace(/^(--\w+=|-[ceQ](?=\w{4}))/, ''));
  const files = [
    ...given.map((word) => scope.locate(word.replace(/^(\.read|\\i|source) /, ''))),
    ...(stdin.inputs ?? []),
  ];
  const isScript = (path: string) =>
    path.endsWith('.sql') && statSync(path).isFile() && statSync(path).size < MAX_SCRIPT_BYTES;
  const scripts = files.map((path) => quietly(() => (isScript(path) ? readText(path) : '')) ?? '');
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

/** For a program of which only some subcommands take statements. */
export function followQuery(call: ProgramCall): void {
  const line = [call.program, ...call.args].join(' ');
  const takesStatements =
    /^(wrangler d1 execute(?!.* --local)|turso db shell|prisma db execute|supabase db query|heroku pg:psql|bq .*query|wp db query|cockroach sql|snow sql|(manage\.py|django-admin) dbshell|typeorm query|(gcloud spanner|aws rds-data) .*execute)/;
  if (takesStatements.test(line)) server(call);
}

/** The clients of databases. */
export const QUERY_CLIENTS: [RegExp, ProgramHandler][] = [
  [/sqlite|sqlite3|duckdb|litecli/, embedded],
  [
    /psql|pgcli|mysql|mycli|mysqlsh|mariadb|mongo|mongosh|clickhouse|clickhouse-client|sqlcmd|sqlplus|cqlsh|cypher-shell|snowsql|usql|trino|influx|redis-cli|valkey-cli/,
    server,
  ],
];
