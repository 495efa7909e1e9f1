import { ELSEWHERE } from './releases.ts';
import { irreversible, type ProgramRules } from './rule.ts';

const FORGE = { names: /gh|glab|tea|hub/, valued: '-R --repo -f -F -H --field --raw-field -q --jq -t -b' };
const HTTP = /curl|wget|http|https|xh|xhs/;
const DELETE = /(^| )(-\w*X ?|--request[ =]|--method[ =]|(?=DELETE ))delete( |$)/i;
const ON_THIS_MACHINE =
  /(^|[ /@])(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|[\w.-]+\.(localhost|test))([ :/]|$)|(^| ):\d*\//;
/** Elasticsearch, CouchDB, Qdrant and Solr. */
const DATABASE_PORT = /:(9200|5984|6333|8983)\//;

/** What changes a project's home on GitHub, GitLab and their like, and what any web service is told to delete. */
export const FORGE_PROGRAMS: ProgramRules[] = [
  ...irreversible('merges a pull request', [
    { ...FORGE, words: /^(pr|mr|pulls?|stack) (merge|accept)\b/, without: '--disable-auto' },
    { ...FORGE, words: /^api .*\/merges?( |$)/, line: /\b(PUT|POST)\b|-X(PUT|POST)|(^| )-[fF] /i },
    { ...FORGE, words: /^api graphql/, line: /\b(mergePullRequest|enablePullRequestAutoMerge)\b/ },
    { names: HTTP, line: /PUT .*\/(pulls|merge_requests)\/\d+\/merge\b/ },
    { names: /az/, words: /^repos pr update\b/, line: /--status[ =]completed|--auto-complete[ =]true/ },
    { names: /gt|arc/, words: /^(merge|land)\b/ },
  ]),
  ...irreversible('starts a workflow that deploys or publishes, to judge by its name', [
    { ...FORGE, words: /^workflow run (deploy|publish|release)\b/i, unless: ELSEWHERE },
  ]),
  ...irreversible('publishes a release', [
    { ...FORGE, words: /^releases? (create|new)\b/, unless: /(^| )(-d|--draft(=true)?)( |$)/ },
    { ...FORGE, words: /^release edit\b/, line: /--draft=false/ },
    { ...FORGE, words: /^release upload\b/, with: '--clobber' },
  ]),
  ...irreversible('deletes something on the forge for good', [
    {
      ...FORGE,
      words: /^(?!alias|cache|extension|config|search|api)(repo (deploy-key|autolink)|\S+) (\w+-)?delete(-asset)?( |$)/,
    },
    { ...FORGE, words: /^pr close\b/, with: '-d --delete-branch' },
    { ...FORGE, words: /^(secret|variable) (remove|rm)\b/ },
    { ...FORGE, words: /^api /, line: DELETE },
    { ...FORGE, words: /^api graphql/, line: /\bmutation\b.*\bdelete[A-Z]/s },
  ]),
  ...irreversible('replaces a secret, whose old value nobody can read back', [{ ...FORGE, words: /^secret set\b/ }]),
  ...irreversible('changes where the repository is, or who can see it', [
    { ...FORGE, words: /^repo (archive|rename|transfer)\b/ },
    { ...FORGE, words: /^repo edit\b/, with: '--visibility' },
    { ...FORGE, words: /^(repo|gist) create\b/, with: '--public', unless: /^repo create (?!.*--push)/ },
  ]),
  ...irreversible('rewrites history on the remote', [
    { ...FORGE, words: /^repo sync\b/, with: '--force' },
    { ...FORGE, words: /^api .*\/git\/refs\//, line: /force=true/ },
  ]),
  ...irreversible('tells a service to delete something', [
    { names: HTTP, line: DELETE, unless: ON_THIS_MACHINE },
    { names: HTTP, words: DATABASE_PORT, line: DELETE },
    { names: HTTP, words: /\/_delete_by_query\b/ },
  ]),
];
