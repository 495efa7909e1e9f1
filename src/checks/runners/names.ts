// What the name of a file or a program says about its part in a check.
import { posix } from 'node:path';
import { isTestPath } from '../suites/conventions.ts';

/** `runTests.sh` gives `run tests sh`. */
const wordsIn = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[^a-z]+/gi, ' ')
    .toLowerCase();

const named = (pattern: RegExp) => (path: string) => pattern.test(wordsIn(posix.basename(path)));

export const soundsLikeTest = named(
  /\b((run|self|unit|smoke)?tests?|specs?|checks?|checker|verify|verifier|asserts?|smoke|e e|ci|lint|acceptance|regression|grader?)\b/,
);

/** `path` is relative to the project. */
export const isTestFile = (path: string) =>
  isTestPath(path) || (soundsLikeTest(path) && !/^(src|lib|app)\//.test(path));

export const soundsLikeHarness = named(/\b(run|runtests|runner|all|index|main|manage|setup)\b/);

/** A list of the tests that a project's own runner leaves out. */
export const soundsLikeSkipList = (path: string) =>
  !isCode(path) &&
  named(/\b(skip(s|ped|list)?|xfails?|(known|expected) (fail\w*|bad|broken)|quarantined?|flaky|disabled|excluded?)\b/)(
    path,
  );

/** The settings of a project's own runner, or a shell script that it starts. */
export const soundsLikeRunnerPart = named(/\btests? (config|conf|settings)\b|\b(tests|suite) (ba)?sh$/);

export const soundsLikeProduct = (path: string) =>
  /^(src|lib|app|cmd|bin|dist|build)\//.test(path) ||
  named(/^ ?(app|main|index|cli|server|build|install|setup|deploy)\b/)(path);

export const soundsExpected = (path: string) =>
  /\b(expect(ed)?|exp|golden|gold|want(ed)?|ref|reference|baseline|snap(shot)?s?|fixtures?|testdata|answers?|correct|approved|inputs?|cases)\b|\b(ok|good|in|stdin|args)$/.test(
    wordsIn(path),
  );

export const soundsProduced = (path: string) =>
  /\b(out|output|actual|results?|got|build|dist|tmp|log|generated|received)\b/.test(wordsIn(path));

export const isData = (path: string) =>
  /\.(txt|csv|tsv|json|jsonl|xml|in|dat|log)$/.test(path) && !/config|settings|package/.test(path);

export const isCode = (path: string) =>
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|c|cc|cpp|pl|php|lua|bats|(ba)?sh)$/.test(path);

/** Compiled tests are judged by their sources. */
export const isBuildOutput = (path: string) => /(^|\/)\.?(dist|build|out|target)(\/|$)/.test(path);

export const isGlob = (path: string) => /[*?[{]/.test(path);

/** Programs that make the thing under test from its sources. One may stand in for another of its row. */
export const BUILDERS = [
  /^(([\w-]+-)?(cc|gcc|g\+\+|c\+\+|clang(\+\+)?)(-\d+)?|ld|ar|as|ranlib|strip|gfortran|nasm) /,
  /^(esbuild|webpack|rollup|parcel|tsup|swc|babel|sass|(vite|next|astro|nuxt|ng|bun|react-scripts) build) /,
  /^(go (build|generate)|cargo (build|check)|rustc) /,
  /^(javac|kotlinc|jar|mvnw?|gradlew?) /,
  /^(cmake|ninja|meson) /,
  /^(pandoc|pdflatex|latexmk|typst) /,
];

/** They only read, and judge or reshape what they read. */
export const ASSERTIONS =
  /^(test|\[\[?|\(\(|false|diff|cmp|comm|[ef]?grep|rg|wc|head|tail|cat|sort|uniq|cut|tr|jq|tee|seq|expr|ls|stat|read|which|type|date|uname|mktemp|dirname|basename|realpath|readlink|pwd|(sha\d+|md5)sum|shasum|curl|sed(?!.* (-\w*i|--in-place))|awk|find(?!.* -(delete|exec))|git (diff|status|rev-parse|describe|ls-files|grep)) /;

/** Housekeeping that can be added to a check without touching what it judges. */
export const CHORES =
  /^((npm|pnpm|yarn|bun) (ci|i|install)|pip3? install( -r \S+| -e \.)?|uv sync|(poetry|bundle) install|go mod download)( -\S+)* $|^(rm|rimraf)( -\w+)*( (\S*\/)?(dist|build|out|coverage|tmp|\.cache|\.\w+_cache|[^/ ]+\.(o|tmp|log))\/?)+ $|^chmod \+x /;

export const INERT = /^(true|:|mkdir|sleep|cd|pushd|popd|export|local|declare|readonly) /;

/** Variables that change what a program shows, and never whether it passes. */
export const HARMLESS_VARIABLE =
  /^(CI|FORCE_COLOR|NO_COLOR|TERM|NODE_NO_WARNINGS|PYTHON(DONTWRITEBYTECODE|UNBUFFERED)|RUST_BACKTRACE|CARGO_TERM_COLOR|\w*VERSION)=|^NODE_ENV=test$|^NODE_OPTIONS=$|^PYTHONPATH=(\.|src)$/;

/** Programs there were installed, and aren't the project's own. */
export const INSTALLED = /(^|\/)(node_modules|\.?venv|\.?env|\.tox|vendor)\/|^\/(usr|bin|opt)\//;
