import { type MachineSample, type Share, sampleMachine } from '../../../process/machine.ts';
import type { MonitorContent } from '../../protocol/scene.ts';
import { monitorSettings } from '../../settings/sections.ts';
import type { WindowServices } from '../services.ts';
import { Block } from './block.ts';
import { TerminalBlock } from './terminal.ts';

const KEPT_READINGS = 60;

/** Ticks come a little early or late. */
const SLACK_MS = 200;

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

const append = <Reading>(list: Reading[], reading: Reading) => list.push(reading) > KEPT_READINGS && list.shift();

const loadOf = (now: Share, before: Share | undefined) =>
  before && now.total > before.total ? (now.used - before.used) / (now.total - before.total) : 0;

/** The machine's load, and each block's part in it. It measures only while it is on screen. */
export class MonitorBlock extends Block<WindowServices<'preferences' | 'settings'>> {
  readonly view = 'monitor';
  readonly #readings: Omit<MonitorContent, 'view' | 'skin'> = {
    cpu: [],
    cores: [],
    memory: [],
    disk: null,
    network: [],
    processes: [],
  };
  #last: { at: number; sample: MachineSample; cpuSeconds: Map<number, number> } | undefined;
  #reading: Promise<void> | undefined;

  content(): MonitorContent {
    return { view: this.view, skin: this.services.preferences.skin, ...this.#readings };
  }

  override refresh(): void {
    const { every } = this.services.settings.get(monitorSettings);
    const isDue =
      this.#readings.cpu.length === 0 || performance.now() - (this.#last?.at ?? 0) > every * 1000 - SLACK_MS;
    if (!isDue) return;
    this.#reading ??= this.#read().finally(() => {
      this.#reading = undefined;
      this.changed();
    });
  }

  async #read(): Promise<void> {
    const sample = await sampleMachine(this.folder);
    const [readings, last, at] = [this.#readings, this.#last, performance.now()];
    const rate = (now: number, before = 0) => (last ? (Math.max(0, now - before) * 1000) / (at - last.at) : 0);
    const terminals = this.workspace.blocks.filter((block) => block instanceof TerminalBlock);
    append(readings.memory, sample.memory);
    readings.disk = sample.disk ?? null;
    readings.processes = terminals
      .map(({ id, title, jobs: { family } }) => ({
        block: id,
        title,
        count: family.length,
        cpu: sum(family.map(({ pid, cpuSeconds }) => rate(cpuSeconds, last?.cpuSeconds.get(pid)))),
        memory: sum(family.map(({ memoryBytes }) => memoryBytes)),
      }))
      .sort((a, b) => b.cpu - a.cpu || b.memory - a.memory);
    if (last) {
      readings.cores = sample.cores.map((core, index) => loadOf(core, last.sample.cores[index]));
      append(readings.cpu, sum(readings.cores) / Math.max(1, readings.cores.length));
    }
    const [now, before] = [sample.traffic, last?.sample.traffic];
    if (now && before)
      append(readings.network, { received: rate(now.received, before.received), sent: rate(now.sent, before.sent) });
    const processes = terminals.flatMap(({ jobs }) => jobs.family);
    this.#last = { at, sample, cpuSeconds: new Map(processes.map(({ pid, cpuSeconds }) => [pid, cpuSeconds])) };
  }
}
