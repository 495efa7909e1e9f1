import { type MachineSample, type Share, sampleMachine } from '../../../process/machine.ts';
import type { MonitorContent } from '../../protocol/scene.ts';
import { monitorSettings } from '../../settings/sections.ts';
import type { WindowServices } from '../services.ts';
import { Block } from './block.ts';
import { TerminalBlock } from './terminal.ts';

const KEPT_READINGS = 60;

/** Ticks come a little early or late. */
const SLACK_MS = 200;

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
    const seconds = (at - (last?.at ?? 0)) / 1000;
    const add = <Reading>(list: Reading[], reading: Reading) => list.push(reading) > KEPT_READINGS && list.shift();
    const terminals = this.workspace.blocks.filter((block) => block instanceof TerminalBlock);
    add(readings.memory, sample.memory);
    readings.disk = sample.disk ?? null;
    readings.processes = terminals
      .map(({ id, title, jobs: { family } }) => ({
        block: id,
        title,
        count: family.length,
        cpu: last
          ? family.reduce(
              (sum, { pid, cpuSeconds }) => sum + Math.max(0, cpuSeconds - (last.cpuSeconds.get(pid) ?? 0)),
              0,
            ) / seconds
          : 0,
        memory: family.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0),
      }))
      .sort((a, b) => b.cpu - a.cpu || b.memory - a.memory);
    if (last) {
      readings.cores = sample.cores.map((core, index) => loadOf(core, last.sample.cores[index]));
      add(readings.cpu, readings.cores.reduce((sum, load) => sum + load, 0) / Math.max(1, readings.cores.length));
    }
    const [now, before] = [sample.traffic, last?.sample.traffic];
    const rate = (key: 'received' | 'sent') => Math.max(0, (now?.[key] ?? 0) - (before?.[key] ?? 0)) / seconds;
    if (now && before) add(readings.network, { received: rate('received'), sent: rate('sent') });
    const cpuSeconds = new Map(
      terminals.flatMap(({ jobs }) => jobs.family.map(({ pid, cpuSeconds }) => [pid, cpuSeconds] as const)),
    );
    this.#last = { at, sample, cpuSeconds };
  }
}
