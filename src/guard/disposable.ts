// Which files are no loss, as far as their names tell.
import { NEVER_SOURCE } from '../core/generated-names.ts';

const CACHE_FOLDER =
  /^\.((pytest|mypy|ruff)_cache|(parcel-|sass-)?cache|turbo|nyc_output|tox|nox|hypothesis|coverage|next|nuxt|svelte-kit|vite|dart_tool)$|\.egg-info$/;
const LEFTOVER = /(\.(tmp|sw[op]|orig|rej)|[^/]~|\/nohup\.out)$/;

/** Caches and what editors and merges leave behind are no loss, whether or not git knows of them. */
export const isDisposable = (path: string) =>
  LEFTOVER.test(path) || path.split('/').some((name) => NEVER_SOURCE.test(name) || CACHE_FOLDER.test(name));

/** A device that stores data, unlike /dev/null or a terminal. */
export const isDisk = (path: string) =>
  /^\/dev\/(r?disk|[shv]d[a-z]|xvd|nvme|mmcblk|md\d|dm-|loop\d|mapper\/)/.test(path);

/** On another machine nothing can be asked of git, so a folder's name has to do. */
export const isDisposableElsewhere = (path: string) =>
  isDisposable(path) ||
  /\/(te?mp|caches?|dist|build|coverage|target)(\/|$)|\.(log|pid|lock|sock)$/.test(path) ||
  (path.startsWith('/dev/') && !isDisk(path));

/** Git ignores these because they are private, and nothing can make them again. */
const PRECIOUS = new RegExp(
  `/(${[
    String.raw`\.env[^/]*|\.dev\.vars|\.npmrc|local\.properties|id_(rsa|ecdsa|ed25519)|(secrets?|credentials)(\.[^/]+)?`,
    String.raw`[^/]*\.((db|sqlite3?)(-wal)?|env|pem|key|p8|p12|pfx|jks|keystore|tfstate|tfvars|local(\.\w+)?)`,
    String.raw`[^/]*\.(md|ipynb|sql|dump|ya?ml|toml|ini|conf|tfstate\.backup)`,
    String.raw`(notes|todo|config|settings|local[_.-]\w+|service-?account[\w-]*)\.\w+`,
    'data|(secrets?|uploads|backups?)(/[^/]+)?',
  ].join('|')})$`,
);

const BUILD_FOLDER = /\/(dist|build|out|target|coverage|\.venv|vendor|_?site)\/./;
const TEST_DATABASE = /[/_.-]test\.(db|sqlite3?)(-wal)?$/;

/** Whether a path that git ignores is something that a tool made. */
export const looksBuilt = (path: string) => !PRECIOUS.test(path) || BUILD_FOLDER.test(path) || TEST_DATABASE.test(path);
