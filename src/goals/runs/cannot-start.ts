/** A shell's codes for a program that is missing, or can't be executed. */
const NOT_RUN = [126, 127];

/** What launchers say of a script, a target, a module or a folder that isn't there. */
const NOTHING_TO_RUN = [
  /Missing script:|ERR_PNPM_NO_(SCRIPT|IMPORTER_MANIFEST_FOUND)|^error:? (Command|Script not found) "|Couldn't find a script named/,
  /^npm (error|ERR!) enoent .*package\.json|could not determine executable to run/,
  /^g?make.*\*\*\* (No rule to make target [^,]*$|No targets specified|\[.*\] Error 12[67]$)/,
  /python[\d.]*: (No module named|can't open file)|^ERROR: file or directory not found/,
  /^ *requireStack: \[\]$|^Could not find '/,
  /^error: (could not find `Cargo\.toml`|no such command)|go\.mod file not found|does not contain main module/,
  /^(Don't know how to build task|No Rakefile found|Could not locate Gemfile)|there is no POM in this directory/,
  /\bline \d+: (cd: )?[^:]+: (command not found|No such file or directory)$|^(ba)?sh: [^:]+: No such file or directory$/,
];

const LAST_LINES = 12;

/** Whether a command that failed never came to test anything. */
export function couldNotStart(exitCode: number, output: string): boolean {
  const lines = output.trimEnd().split('\n').slice(-LAST_LINES);
  return (
    NOT_RUN.includes(exitCode) || lines.some((line) => NOTHING_TO_RUN.some((said) => said.test(line.slice(-1000))))
  );
}
