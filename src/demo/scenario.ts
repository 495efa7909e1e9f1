import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ScriptedAgent } from './agent.ts';
import { DemoFailure, unexpected } from './failure.ts';
import type { Progress } from './progress.ts';
import type { ScratchProject } from './scratch.ts';

export const STEPS = 8;

const OBJECTIVE = 'Make the cart charge for what was added';
/** A check that fails in any other way hasn't caught the bug. */
const SYMPTOM = 'The number of mugs is 11';
const STEP_PAUSE_MS = 1400;
const CLICK_PAUSE_MS = 500;

export type DemoResult = Awaited<ReturnType<Scenario['play']>>;

/** Input that names the goal is one of its steps. */
type Terminal = { session_id: string } | { goal_id: string };

/** What an agent would do about the shop's bug, with every reply checked. */
export class Scenario {
  #isWatched = false;

  constructor(
    private readonly agent: ScriptedAgent,
    private readonly scratch: ScratchProject,
    private readonly progress: Progress,
    private readonly signal: AbortSignal,
  ) {}

  async play(wantsHeadless: boolean) {
    await this.#step('Open the window');
    const { headless, activeBlock: terminal } = await this.#openWindow(wantsHeadless);
    const session_id = await this.#sessionOf(terminal);

    await this.#step('Start the dev server in a block, and wait for its port');
    const url = await this.#startServer({ session_id });

    await this.#step('Open the page beside it');
    const page = await this.#do(`page.open:${url}`, terminal);
    await this.#do('view.open:goals', terminal);
    await this.#do('block.focus', terminal);
    await this.#expectShop(page, terminal);

    await this.#step('Start a goal. Tiller runs its checks on the starting code');
    const goalId = await this.#startGoal(session_id);

    await this.#step('Claim that the work is done. Tiller runs the checks, and refuses');
    const refused = await this.#claimCompletion(goalId);
    const [tests, cart] = refused.criteria;
    const isBugCaught = tests?.proof === 'verified' && cart?.proof === 'refuted' && cart.detail?.includes(SYMPTOM);
    if (refused.status !== 'active' || !isBugCaught)
      throw unexpected('the page check alone to fail, on the bug', refused.criteria);
    const before = await this.#screenshot('window-before.png');

    await this.#step('Apply the fix, and restart the server');
    await this.#applyFix(goalId);
    await this.#do(`page.go:${await this.#startServer({ goal_id: goalId })}`, page);

    await this.#step('Claim it again');
    const { status, proof, criteria } = await this.#claimCompletion(goalId);
    if (status !== 'completed' || proof !== 'verified') throw unexpected('a verified goal', criteria);

    await this.#step('Save the report');
    const report = join(this.scratch.results, 'report.md');
    writeFileSync(report, await this.scratch.cli('goal', 'report', goalId));
    const evidence = await this.#exportEvidence(criteria[1]?.detail ?? '');
    const screenshot = await this.#screenshot('window.png');
    return { goal_id: goalId, status, proof, headless, report, evidence, screenshot, screenshot_before: before };
  }

  async #step(title: string): Promise<void> {
    await sleep(this.#isWatched ? STEP_PAUSE_MS : 0, undefined, { signal: this.signal });
    this.progress.step(title);
  }

  async #openWindow(headless: boolean) {
    const open = (headless: boolean) => this.agent.call('window_open', { folder: this.scratch.shop, headless });
    // $DISPLAY can outlive its display, as in tmux after a logout.
    const window = await open(headless).catch((error) => {
      if (headless || !(error instanceof DemoFailure) || error.code !== 'browser_start_failed') throw error;
      return open(true);
    });
    this.#isWatched = !window.headless;
    if (window.headless) this.progress.detail(headless ? 'It is headless.' : 'There is no display, so it is headless.');
    return window;
  }

  async #sessionOf(block: number): Promise<string> {
    const blocks = (await this.#tabs()).flat();
    const session = blocks.find(({ id }) => id === block)?.session;
    if (!session) throw unexpected(`a terminal in block ${block}`, blocks);
    return session;
  }

  async #startGoal(session: string): Promise<string> {
    const script = {
      schemaVersion: 'aab.code-script/v1',
      name: 'check.js',
      language: 'javascript',
      sourcePath: 'check.js',
      permissions: ['app.read', 'app.interact', 'window.control'],
      inputs: { pauseMs: this.#isWatched ? CLICK_PAUSE_MS : 0 },
    };
    const acceptance_criteria = [
      { text: 'The unit tests pass', check: { command: 'node --test' } },
      { text: 'In the page, two mugs and a kettle cost $72.00', check: { script } },
    ];
    const goal = { objective: OBJECTIVE, acceptance_criteria, session_id: session };
    const { goal_id, criteria } = await this.agent.call('os_goal_start', goal);
    this.progress.detail(`${goal_id}: ${OBJECTIVE}`);
    for (const { text, baseline = 'running' } of criteria) this.progress.detail(`· ${text}: ${baseline}`);
    return goal_id;
  }

  /** Resolves with its address. The port is the one that the system shows it listening on. */
  async #startServer(terminal: Terminal): Promise<string> {
    const output = await this.#type(terminal, { text: 'node server.js' }, 'ready on');
    const { ports } = await this.agent.call('os_session_status', terminal);
    if (ports.length !== 1) throw unexpected('the dev server to listen on one port', output);
    this.progress.detail(`$ node server.js\nListening on port ${ports[0]}`);
    return `http://127.0.0.1:${ports[0]}/`;
  }

  async #expectShop(block: number, terminal: number): Promise<void> {
    const tabs = (await this.#tabs()).map((blocks) => blocks.map(({ id }) => id));
    if (!tabs.some((ids) => ids.includes(block) && ids.includes(terminal)))
      throw unexpected("the page in the server's tab", tabs);
    const { text } = await this.agent.call('window_read', { block });
    if (!text.includes('Your cart')) throw unexpected("the shop's page", text);
    this.progress.detail(text.split('\n')[0] ?? '');
  }

  async #claimCompletion(goal_id: string) {
    const claim = { goal_id, status: 'completed' };
    let goal = await this.agent.call('os_goal_update', claim, 'criteria_unproven');
    while (goal.checking) goal = await this.agent.call('os_goal_status', { goal_id });
    for (const { text, proof, detail } of goal.criteria) {
      const style = proof === 'verified' ? 'green' : 'red';
      this.progress.detail(`${proof === 'verified' ? '✓' : '✗'} ${text}: ${proof}`, style);
      for (const assertion of detail?.match(/(?<=^failed: ).*/gm) ?? []) this.progress.detail(`  ${assertion}`);
    }
    return goal;
  }

  async #applyFix(goal_id: string): Promise<void> {
    // Nothing matches this, so it waits for the server to end.
    await this.#type({ goal_id }, { keys: ['ctrl+c'] }, '(?!)');
    const fix = await this.agent.call('os_run', { goal_id, command: 'node fix.js' });
    if (fix.exit_code !== 0) throw unexpected('the fix to apply', fix.output);
    this.progress.detail('$ node fix.js');
    for (const line of fix.output.trim().split('\n'))
      this.progress.detail(line, line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined);
  }

  /** Resolves with what follows, up to a match of `until`. */
  async #type(terminal: Terminal, input: object, until: string): Promise<string> {
    const sent = await this.agent.call('os_send_input', { ...terminal, ...input });
    const reading = { ...terminal, since_seq: sent.next_seq, since_offset: sent.next_offset, until };
    return (await this.agent.call('os_read_output', reading)).output;
  }

  /** A Script check's detail names its run. */
  async #exportEvidence(detail: string): Promise<string> {
    const operationId = /script-[\w-]+/.exec(detail)?.[0];
    if (!operationId) throw unexpected("the id of the check's run", detail);
    const outputDir = join(this.scratch.results, 'evidence');
    const request = { operation: 'export', namespace: 'script', operationId, outputDir };
    await this.agent.call('run', { command: 'evidence', arguments: request, extract: null });
    return join(outputDir, 'report.html');
  }

  async #screenshot(name: string): Promise<string> {
    const { path } = await this.agent.call('window_shot', {});
    const kept = join(this.scratch.results, name);
    copyFileSync(path, kept);
    return kept;
  }

  /** Resolves with the block that the action made, or else the one that it was about. A note says what went wrong. */
  async #do(action: string, block: number): Promise<number> {
    const outcome = await this.agent.call('window_do', { action, block });
    if (outcome.note) throw new DemoFailure('demo_failed', `${action} failed. ${outcome.note}`);
    return outcome.block ?? block;
  }

  /** The blocks of each tab. */
  async #tabs() {
    const { tabs } = await this.agent.call('window_state', {});
    return tabs.map(({ blocks }) => blocks);
  }
}
