import { once } from 'node:events';
import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { isRecord, pick } from '../core/json.ts';
import { parseJsonc } from '../core/jsonc.ts';
import { ScriptedAgent } from './agent.ts';
import { DemoFailure } from './failure.ts';
import { Progress } from './progress.ts';
import { type DemoResult, Scenario, STEPS } from './scenario.ts';
import { type ProgramWords, ScratchProject } from './scratch.ts';

interface DemoOptions {
  tiller: ProgramWords;
  /** The folder of the example shop. */
  example: string;
  /** The person's own `settings.json`. */
  settingsFile: string;
  headless: boolean;
  json: boolean;
}

/** Plays the demo, leaves no process behind however it ends, and resolves with the exit code. */
export async function runDemo(options: DemoOptions): Promise<number> {
  const signal = interruption();
  const progress = new Progress(options.json ? process.stderr : process.stdout, STEPS);
  const scratch = new ScratchProject(options.tiller);
  const agent = new ScriptedAgent(signal);
  try {
    progress.line('A scripted agent mends a bug in a scratch copy of a small shop, through `tiller mcp`.\n');
    await scratch.start(options.example, browserSettingsIn(options.settingsFile));
    signal.throwIfAborted();
    await agent.connect(scratch);
    const outcome = await new Scenario(agent, scratch, progress, signal).play(options.headless);
    present(outcome, progress);
    if (options.json) process.stdout.write(`${JSON.stringify({ ok: true, ...outcome })}\n`);
    if (!outcome.headless && process.stdin.isTTY) await waitForEnter(progress, signal);
    return 0;
  } catch (error) {
    // Ctrl+C ends `tiller mcp` too, and that news may come first.
    await new Promise(setImmediate);
    const failure = signal.aborted
      ? { error: 'interrupted', message: 'The demo was interrupted.' }
      : explain(error, scratch, options.settingsFile);
    if (options.json) process.stdout.write(`${JSON.stringify({ ok: false, ...failure })}\n`);
    else process.stderr.write(`tiller: ${failure.message} (${failure.error})\n`);
    return signal.aborted ? Number(signal.reason) : 1;
  } finally {
    await agent.close();
    await scratch.end();
    if (signal.aborted && !existsSync(join(scratch.results, 'window.png')))
      rmSync(scratch.results, { recursive: true, force: true });
  }
}

/** The person's choice of browser. Their other settings stay out, so that the demo is the same for everyone. */
function browserSettingsIn(file: string): object {
  const browser = existsSync(file) && parseJsonc(readFileSync(file)).root.browser;
  return isRecord(browser) ? pick(browser, ['path', 'args']) : {};
}

/** Its reason is the exit code. The listeners stay, so that a second Ctrl+C can't cut the cleaning up short. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  const abortAs = (name: NodeJS.Signals) => () => controller.abort(128 + constants.signals[name]);
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, abortAs(name));
  for (const stream of [process.stdout, process.stderr]) stream.on('error', abortAs('SIGPIPE'));
  return controller.signal;
}

function present(outcome: DemoResult, progress: Progress): void {
  progress.line(`\nGoal ${outcome.goal_id} is ${outcome.status}, with proof ${outcome.proof}.\n`, 'green');
  progress.line(`Report:      ${outcome.report}`);
  progress.line(`Evidence:    ${outcome.evidence}`);
  progress.line(`The bug:     ${outcome.screenshot_before}`);
  progress.line(`The window:  ${outcome.screenshot}`);
}

async function waitForEnter(progress: Progress, signal: AbortSignal): Promise<void> {
  progress.line('\nThe window is yours to look around in. Press Enter here to close it.');
  const { stdin } = process;
  await Promise.race(['data', 'end'].map((event) => once(stdin.resume(), event, { signal }))).catch(() => {});
  stdin.destroy();
}

/** The scratch runtime's log would go with its folder, so a copy is kept. */
function explain(cause: unknown, { config, results }: ScratchProject, settingsFile: string) {
  const error = cause instanceof DemoFailure ? cause.code : 'demo_failed';
  const log = existsSync(join(config, 'tiller.log')) ? join(results, 'tiller.log') : undefined;
  if (log) copyFileSync(join(config, 'tiller.log'), log);
  const next = error.startsWith('browser_')
    ? `The demo takes browser.path and browser.args from ${settingsFile}.`
    : `Run the demo again${log ? `, and if it fails again see ${log}` : ''}.`;
  return { error, message: `${cause instanceof Error ? cause.message : cause}\n${next}`, log };
}
