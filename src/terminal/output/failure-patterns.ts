// How test runners, compilers, linters, build tools and runtimes report a failure. Each pattern is matched from the
// start of a line, after its indentation. Repeats are bounded, since a line can be a megabyte long.

/** The kinds of report, with the surest first. Passing tests print all the later kinds too. */
export const KINDS = ['test', 'build', 'name', 'exception', 'other'] as const;

export interface FailurePattern {
  kind: (typeof KINDS)[number];
  line: RegExp;
  /** How many lines before and after it may belong to the report. */
  before?: number;
  after?: number;
  /** For a runner that prints a test's messages long before its verdict: from the verdict, how to find them. */
  messages?: (verdict: string) => FailurePattern;
}

const EXCEPTION = /(?:Uncaught |Caused by: |Error: )?[\w.$\\]{0,120}(?:Error|Exception)(?: \[\w{1,60}\])?(?::|$)/;

function goMessages(verdict: string): FailurePattern {
  const name = verdict.replace(/.*--- FAIL: (\S*).*/, '$1').replace(/\W/g, '\\$&');
  return { kind: 'test', line: new RegExp(String.raw`\S{1,200}\.go:\d+: (?<==== \w+ +${name}\n.*)`), after: 8 };
}

export const FAILURES: FailurePattern[] = [
  // TAP, as node:test, tape, bats and prove write it
  { kind: 'test', line: /not ok\b(?!.{0,400}# (?:TODO|SKIP|todo|skip))/, after: 30 },
  { kind: 'test', line: /Bail out!|# {3}Failed test/, after: 6 },
  // node:test, AVA, Playwright
  {
    kind: 'test',
    line: /✖ (?!failing tests:|\d+ problems?\b)(?!.{0,400}# TODO)|✘ \[fail\]|\d+\) \[.{1,40}\] › /,
    after: 30,
  },
  // vitest, and a file in jest
  { kind: 'test', line: /FAIL {2}\S.{0,300} (?:>|\[) /, after: 30 },
  // jest
  { kind: 'test', line: /● (?!Console$)/, after: 30 },
  // mocha, rspec, PHPUnit, jasmine
  {
    kind: 'test',
    line: /\d+\) .{1,300}\n(?: {4,}\S.{0,300}\n){0,6}?\n? *(?:\w{0,40}(?:Error|Exception)\b|Fail(?:ure|ed)|Message:)/,
    after: 30,
  },
  // pytest
  { kind: 'test', line: /_+ (?:ERROR (?:at|collecting) .{1,300}|[\w.]{0,200}[tT]est.{0,300}) _+$/, after: 30 },
  // unittest
  { kind: 'test', line: /(?:FAIL|ERROR): \S{1,200} \([\w.]{1,300}\)/, after: 30 },
  // go test
  { kind: 'test', line: /--- FAIL: /, before: 6, after: 12, messages: goMessages },
  // cargo test
  { kind: 'test', line: /---- \S{1,300} stdout ----$/, after: 12 },
  // Maven's Surefire, Gradle, JUnit 4
  { kind: 'test', line: /(?:\[ERROR\] )?(?!Tests run)[\w.$]{1,300}[ (].{0,200}<<< (?:FAILURE|ERROR)!/, after: 10 },
  { kind: 'test', line: /\w.{0,200} > .{1,300} FAILED$|\d+\) \w{1,200}\([\w.$]{1,300}\)$/, after: 10 },
  // dotnet test
  { kind: 'test', line: /Failed \S.{0,300} \[[^\]\n]{1,20}s\]$/, after: 12 },
  // dart test and flutter test
  { kind: 'test', line: /\d\d:\d\d \+\d+.{0,400} \[E\]$/, after: 12 },
  // minitest, ExUnit, GoogleTest, XCTest, bun
  {
    kind: 'test',
    line: /(?:\d+\) )?(?:Failure|Error):\n\S{1,200}#|\d+\) (?:doc)?test .{1,300} \([\w.]{1,200}\)$/,
    after: 12,
  },
  { kind: 'test', line: /\S{1,300}:\d+: Failure$|\S{1,300}:\d+: error: -?\[?\w.{0,200} : /, before: 1, after: 8 },
  { kind: 'test', line: /\(fail\) /, before: 12 },

  // gcc, clang, javac, swiftc, mypy, dart, and tsc on a terminal
  { kind: 'build', line: /\S{1,300}:\d+(?::\d+)?(?::| -) (?:fatal )?[eE]rror\b/, after: 5 },
  // g++ names the user's line above an error that is inside a template
  { kind: 'build', line: /\S{1,300}:\d+: +required from here(?=\n(?: .{0,400}\n){0,2}\S{1,300} error: )/ },
  // tsc, MSBuild
  { kind: 'build', line: /\S{1,300}(?:\(\d+,\d+\))? ?: (?:fatal )?error [A-Z]{1,8}\d+|error TS\d+/, after: 3 },
  // rustc, cargo, esbuild, webpack, dart analyze, kotlinc, Maven's compiler
  { kind: 'build', line: /error(?:\[E\d+\]:|: .{1,400}\n *--> )|✘ \[ERROR\]|ERROR in \S/, after: 12 },
  { kind: 'build', line: /error [-•] |e: \S{1,300}:\d|\[ERROR\] \S{1,300}:\[\d+,\d+\]/, after: 2 },
  // go build and go vet, flake8 and ruff
  {
    kind: 'build',
    line: /(?![\w-]{1,200}_test\.go:\d+: )\S{1,300}\.go:\d+:\d+: |\S{1,300}\.py:\d+:\d+: [EF]\d+ /,
    after: 1,
  },
  // eslint, whose file is named above its problems
  { kind: 'build', line: /\d+:\d+ +error {2}/, before: 6 },
  // linkers, CMake, ninja, Gradle, docker build
  {
    kind: 'build',
    line: /\S{1,300} undefined reference to |Undefined symbols for |ld(?:\.\w+)?: (?:error|cannot)/,
    before: 1,
    after: 2,
  },
  { kind: 'build', line: /CMake Error|FAILED: \S|\* What went wrong:/, after: 6 },
  { kind: 'build', line: /ERROR: (?:failed to (?:solve|build)|process ")/, before: 6 },
  // Crashes: Go, Rust, Java, .NET, Dart, PHP, sanitizers, and a shell's word on a signal
  { kind: 'build', line: /panic: |fatal error: |thread '.{1,300} panicked at |Exception in thread /, after: 10 },
  {
    kind: 'build',
    line: /Unhandled exception[.:]|(?:PHP )?(?:Fatal|Parse) error: |==\d+==ERROR: |WARNING: DATA RACE/,
    after: 10,
  },
  {
    kind: 'build',
    line: /(?:\S{1,200}: line \d+: +\d+ )?(?:Segmentation fault|Bus error|Aborted \(core|Killed$)/,
    before: 3,
  },

  // A failed test in a list of all tests, whose report comes later
  {
    kind: 'name',
    line: /[×✕✗✘❌] |FAIL(?:ED)?\b(?! \(| ?[:=] ?0\b)|\[ {2}FAILED {2}\]|rspec \.\/|ERROR \S{1,300}::/,
    after: 2,
  },
  {
    kind: 'name',
    line: /\S{1,300}::.{1,300} (?:FAILED|ERROR)\b|.{1,300} \.\.\. (?:FAIL|FAILED|ERROR)$|\d+\/\d+ Test .{1,300}\*\*\*/,
  },

  // Python's message ends its traceback, and most others begin theirs
  { kind: 'exception', line: EXCEPTION, before: 4, after: 6 },
  {
    kind: 'exception',
    line: /File ".{1,400}\n(?: {4}.{0,400}\n){0,6}(?![\w.]{0,120}(?:Error|Exception)\b)[\w.]{1,120}(?:: |$)/,
    after: 3,
  },
  { kind: 'exception', line: /\S{1,300}\.rb:\d+:in .{1,400} \([A-Z][\w:]{1,80}\)$/, after: 4 },

  // make, npm, pnpm, yarn, git, shells and logs
  { kind: 'other', line: /g?make(?:\[\d+\])?: \*\*\* /, before: 4 },
  { kind: 'other', line: /npm (?:ERR!|error) |ERR_PNPM_|ELIFECYCLE|error Command failed|BUILD FAIL/, after: 2 },
  {
    kind: 'other',
    line: /(?:\S{1,60}: ){0,2}(?:[eE]rror|[fF]atal|E): |(?:\S{1,40} +){0,4}\[?(?:ERROR|FATAL|CRITICAL|FAILED|FAILURE)\b(?! ?[:=] ?0\b)/,
    before: 1,
    after: 2,
  },
  {
    kind: 'other',
    line: /\S{1,200}: .{0,300}(?:command not found|No such file or directory|Permission denied)$/,
    before: 1,
  },
];

/** What docker build, Compose, turbo, pnpm and a CI log put before each line of a program's output. */
export const PREFIX =
  /#\d+ (?:[\d.]{1,12} )?|[\w.-]{1,60} +\| |[\w@/.-]{1,60}[: ](?:test|build|lint)[\w:-]{0,30}: |\d{4}-\d\d-\d\dT[\d:.]{8,20}Z /;

/** A test that passed, whatever its name says, or the start of another. A report never reaches across one. */
export const PASSED =
  /^\s*(?:ok\b|[✓✔√▶ℹ] |PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|NAME|CONT|PAUSE)|# Subtest|\[ +OK \]|Passed |\(pass\)|\d\d:\d\d \+\d+(?!.*\[E\]$))|(?: \.\.\. ok| PASSED(?: +\[ *\d+%\])?)$/;

/** In a report, the line that says what went wrong. */
export const MESSAGE = new RegExp(
  String.raw`^\s*(?:${EXCEPTION.source}|E {3}|error:|Error Message:|Failure/Error:|Expected\b|expect\(|Failed asserting|assertion\b)`,
);

/** In a report, a place in a source file, unless that is a library's. */
export const LOCATION = /\w\.[a-z]{1,5}(?::(?:line )?| |", line )\d/;
export const LIBRARY =
  /node:|node_modules|site-packages|\/lib\/python|\/usr\/include\/|\/rustc\/|package:(?:test|matcher)|at (?:org\.junit|java\.base)/;
