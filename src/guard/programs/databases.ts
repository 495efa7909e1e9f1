import { irreversible, type ProgramRules } from './rule.ts';
import { TEST_NAME } from './test-databases.ts';

export const REDIS = { names: /redis-cli|valkey-cli|keydb-cli/, valued: '-h -p -n -a -u --user --pass' };
export const DELETES_DATA = 'deletes data in a database';

const RAILS = {
  names: /rails|rake|hanami|sinatra/,
  unlessTesting: 'RAILS_ENV',
  unless: /RAILS_ENV=test\b|(^| )(-T|-D|--tasks)\b/,
};
const LARAVEL = { names: /artisan|sail|ace/, unless: /--env[ =]test(ing)?\b/ };
const SYMFONY = { names: /console|symfony|doctrine/, unlessTesting: 'APP_ENV', unless: /(--env|-e)[ =]test\b/ };
const MIX = { names: /mix/, unlessTesting: 'MIX_ENV' };
const BY_NODE_ENV = { unlessTesting: 'NODE_ENV', unless: /--env[ =]test\b/ };
const BY_URL = { unlessTesting: 'DATABASE_URL' };
const DJANGO = /manage\.py|django-admin|django/;

/** Databases, queues and the tools that migrate them. What their clients are told in SQL is read in `queries.ts`. */
export const DATABASE_PROGRAMS: ProgramRules[] = [
  ...irreversible('drops or resets a database', [
    {
      names: /dropdb/,
      valued: '-h --host -p --port -U --username --maintenance-db',
      words: new RegExp(`^(?!${TEST_NAME}$)`),
    },
    { names: /dropuser|pg_dropcluster|pg_resetwal/ },
    { names: /pg_restore/, valued: '-d --dbname -f', with: '-c --clean', andWith: '-d --dbname' },
    { names: /mysqladmin|mariadb-admin/, words: new RegExp(`(^| )drop (?!${TEST_NAME}$)`) },
    { names: /mongorestore|mongoimport/, with: '--drop' },
    { names: /mysqlimport/, with: '-d --delete' },
    { ...BY_URL, names: /prisma|zenstack/, valued: '--schema --config', words: /^migrate reset\b/ },
    { ...BY_URL, names: /prisma/, with: '--force-reset --accept-data-loss' },
    { ...BY_URL, names: /drizzle-kit/, words: /^push\b/, with: '--force' },
    { names: /supabase/, words: /^db reset\b/ },
    { names: /supabase/, words: /^stop\b/, with: '--no-backup' },
    {
      names: /typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm|mikro-orm/,
      words: /(^| )(schema:(drop|fresh)|migration:fresh)\b/,
      without: '--dump',
    },
    { ...BY_NODE_ENV, names: /sequelize|sequelize-cli/, words: /(^| )db:drop\b/ },
    {
      ...RAILS,
      words: /(^| )db[: ](drop|reset|purge|setup|truncate_all|schema:load|structure:load|migrate:reset|seed:replant)\b/,
    },
    { ...LARAVEL, words: /(^| )(db:(wipe|truncate)|migrat(e|ion):(fresh|refresh|reset))\b/ },
    {
      ...SYMFONY,
      words: /(^| )(doctrine:(database|schema):drop|d:[ds]:d|orm:schema-tool:drop|doctrine:fixtures:load)\b/,
      without: '--append --dump-sql',
    },
    { ...MIX, words: /(^| )(ecto\.(drop|reset)|ash\.(reset|tear_down))\b/ },
    { names: DJANGO, words: /^(flush|reset_db|reset_schema)\b/ },
    { names: /flyway/, words: /(^| )clean( |$)/ },
    { names: /mvn|mvnw|gradle|gradlew/, words: /(^| |:)(flyway:?clean|(liquibase:?)?dropAll)\b/i },
    { names: /liquibase/, words: /(^| )drop-?all( |$)/i },
    { names: /dotnet|dotnet-ef/, words: /^(ef )?database drop\b/ },
    { ...BY_URL, names: /diesel|sqlx|cargo/, words: /^(sqlx )?(database|db) (drop|reset)\b/ },
    { ...BY_URL, names: /sea-orm-cli/, words: /^migrate (fresh|refresh|reset)\b/ },
    { names: /goose|dbmate|migrate|db-migrate|soda|buffalo/, words: /^(?!create|new)(.* )?(drop|reset|db:drop)( |$)/ },
    { names: /atlas/, words: /^schema clean\b/ },
    { names: /atlas/, words: /^schema apply\b/, with: '--auto-approve' },
    { names: /wp/, words: /^(db (drop|reset|clean|import)|site empty)\b/ },
    { names: /drush/, words: /^(sql[:-]drop|site[:-]install|si)\b/ },
    { names: /edgedb|gel/, words: /^(database|branch|instance) (wipe|drop|destroy)\b/ },
    { names: /yii|lucky/, words: /^(migrate\/(fresh|down|redo)|db\.(drop|reset|rollback))/ },
    { names: /airflow|superset/, words: /^db (reset|downgrade|clean)\b/ },
    { names: /ddev|lando/, words: /^(delete(?! images)|destroy|import-db|db-import)\b/ },
    { names: /wrangler|gcloud/, words: /^(d1 time-travel|sql backups) restore\b/ },
    { names: /graphile-migrate/, words: /^reset\b/ },
    { names: /neo4j-admin/, with: '--overwrite-destination --force' },
  ]),
  ...irreversible('reverts migrations, which drops the tables and columns that they made', [
    { names: /alembic|aerich/, valued: '-c --config -n --name -x', words: /^downgrade\b/, without: '--sql' },
    { names: /flask/, words: /(^| )db downgrade\b/, without: '--sql' },
    { names: DJANGO, words: /^migrate \S+ zero\b/, without: '--plan' },
    { ...RAILS, words: /(^| )db[: ](rollback|migrate:(down|redo)|migrate VERSION=0\b)/ },
    { ...BY_NODE_ENV, names: /knex/, words: /(^| )migrate:(rollback|down)\b/ },
    { ...BY_NODE_ENV, names: /sequelize|sequelize-cli/, words: /(^| )db:(migrate|seed):undo\b/ },
    {
      names: /typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm|mikro-orm/,
      words: /(^| )migration:(revert|down)\b/,
    },
    { ...LARAVEL, words: /(^| )migrat(e|ion):rollback\b/ },
    { ...SYMFONY, words: /(^| )doctrine:migrations:migrate (first|prev|0)\b/ },
    { ...MIX, words: /(^| )ecto\.rollback\b/ },
    { names: /flyway|liquibase/, words: /(^| )(undo|rollback(-?(count|to-?date))?)( |$)/i },
    { names: /dotnet|dotnet-ef/, words: /^(ef )?database update 0( |$)/ },
    {
      names: /diesel|sqlx|cargo|sea-orm-cli|atlas|supabase|kysely/,
      words: /^(sqlx )?migrat(e|ion)[ :](revert|redo|down|rollback)\b/,
    },
    { names: /swift|vapor/, words: /\bmigrate\b/, with: '--revert' },
    { names: /tern/, words: /^migrate\b/, line: /(-d|--destination)[ =](0|-)/ },
    { names: /hasura/, words: /^migrate apply\b/, with: '--down' },
    {
      names:
        /goose|dbmate|migrate|db-migrate|node-pg-migrate|migrate-mongo|sql-migrate|sqitch|yoyo|phinx|umzug|soda|pgroll/,
      words: /^(?!create|new|add)(.* )?(down|down-to|redo|rollback|revert)( |$)/,
    },
  ]),
  ...irreversible(DELETES_DATA, [
    { ...REDIS, words: /^(flushall|flushdb|del|unlink)\b/i },
    { names: /etcdctl/, words: /^del\b/ },
    { names: /consul|vault/, words: /^(kv (metadata )?)?(delete|destroy)\b|^secrets disable\b/ },
    {
      names: /influx|cbt|turso|pscale|neon|neonctl|atlas|xata/,
      words: /^([\w-]+ ){0,2}(delete\w*|destroy|reset)( |$)/,
    },
    { names: /hdfs|hadoop/, line: /^d?fs -rmr?\b/ },
    { names: /ldapdelete/, harmless: '-n' },
    { names: /dvc|mlflow/, words: /^(gc|destroy)\b/, harmless: '--dry' },
    { names: /nodetool/, words: /^(clearsnapshot|truncatehints|decommission)\b/ },
    { names: /convex/, words: /^import\b/, with: '--replace --replace-all' },
    { names: /dbt/, words: /^(run|build|seed)\b/, with: '--full-refresh' },
  ]),
  ...irreversible('deletes the messages in a queue', [
    { names: /kafka-(topics|consumer-groups)(\.sh)?/, with: '--delete' },
    { names: /kafka-delete-records(\.sh)?/ },
    { names: /rabbitmqctl|rabbitmqadmin/, words: /(^| )(reset|force_reset|purge|delete)(_\w+)?( |$)/ },
    { names: /rpk|nats/, words: /^(topic|stream|kv) (delete|del|rm|purge)\b/ },
    { names: /celery/, valued: '-A --app', words: /^purge\b/ },
  ]),
];
