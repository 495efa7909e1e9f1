import { fstatSync } from 'node:fs';
import { decodeText, quietly } from '../../core/files.ts';
import { isRecord, type JsonObject, parseJson, valueAt } from '../../core/json.ts';
import { maskKeys } from '../../core/redaction/index.ts';
import type { Limit, Report } from '../report.ts';
import { appClientOf } from './app-client.ts';
import { type Dialect, dialectOf } from './dialects.ts';

/** A person's script may call a hook command with an input that stays open and says nothing. */
const SILENCE_MS = 500;
const MAX_TEXT_LENGTH = 300;

/** What an agent's client sent. Clients add and drop fields freely, so each is taken only if it is what it should be. */
export class HookPayload {
  readonly dialect: Dialect;
  readonly #value: JsonObject;

  constructor(readonly raw: string) {
    const value = parseJson(raw);
    this.#value = isRecord(value) ? value : {};
    this.dialect = dialectOf(this.#value, process.env);
    Object.assign(
      this.#value,
      this.dialect.translate((path) => this.text(path)),
    );
  }

  static read(silenceMs = SILENCE_MS): Promise<HookPayload> {
    if (quietly(() => fstatSync(0).isCharacterDevice()) !== false) return Promise.resolve(new HookPayload(''));
    const { stdin } = process;
    const chunks: Buffer[] = [];
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        stdin.destroy();
        resolve(new HookPayload(decodeText(Buffer.concat(chunks))));
      };
      const timer = setTimeout(() => setImmediate(() => chunks.length === 0 && finish()), silenceMs);
      stdin
        .on('data', (chunk: Buffer) => chunks.push(chunk))
        .on('end', finish)
        .on('error', finish);
    });
  }

  /** How the turn ended, for a stop hook. Gemini CLI runs that one after an error or an interrupt too. */
  get ending(): 'done' | 'failure' | 'interrupted' {
    const { ending } = this.#value;
    return ending === 'failure' || ending === 'interrupted' ? ending : 'done';
  }

  /** The arguments of a subagent's call of an app tool, with the subagent's id as their `client_id`. */
  get helpersInput(): JsonObject | undefined {
    const input = this.#value.tool_input;
    const client = appClientOf(this.text('tool_name') ?? '', input, this.text('agent_id'));
    return client && { ...Object(input), ...client };
  }

  /** The first of these paths, which have dots between, that holds a text. */
  text(...paths: string[]): string | undefined {
    return paths.map((path) => this.#at(path)).find((value) => typeof value === 'string');
  }

  /** For a field whose shape differs from client to client. */
  json(path: string): string {
    return JSON.stringify(this.#at(path)) ?? '';
  }

  number(path: string): number | undefined {
    const value = this.#at(path);
    return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
  }

  /** Who is speaking and what it says of its numbers, with the first of `textPaths` as the text. */
  report(kind: Report['kind'], ...textPaths: string[]): Report {
    const short = (text: string | undefined) =>
      text && maskKeys(text.slice(0, 20 * MAX_TEXT_LENGTH)).slice(0, MAX_TEXT_LENGTH);
    const limits: Record<string, Limit> = {};
    for (const [name, field] of Object.entries({ fiveHour: 'five_hour', sevenDay: 'seven_day' })) {
      const usedPercent = this.number(`rate_limits.${field}.used_percentage`);
      const resets = this.number(`rate_limits.${field}.resets_at`);
      if (usedPercent !== undefined)
        limits[name] = { usedPercent, resetsAt: resets === undefined ? null : resets * 1000 };
    }
    return {
      kind,
      session: short(this.text('session_id')),
      helper: short(this.text('agent_id')),
      tool: short(this.text('tool_name')),
      text: short(this.text(...textPaths)),
      model: short(this.text('model.display_name', 'model.id', 'model')),
      contextPercent: this.number('context_window.used_percentage'),
      costUsd: this.number('cost.total_cost_usd'),
      limits: Object.keys(limits).length > 0 ? limits : undefined,
    };
  }

  #at(path: string): unknown {
    return valueAt(this.#value, path);
  }
}
