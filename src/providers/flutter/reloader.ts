import { z } from 'zod';
import { Answered, NotSent } from '../../apps/model/attempt.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { METHOD_NOT_FOUND, rpcCodeOf, SERVICE_DISAPPEARED, type VmEvent, type VmService } from './vm-service.ts';

const reportSchema = z.object({
  type: z.string().optional(),
  success: z.boolean().optional(),
  notices: z.array(z.object({ message: z.string() })).catch([]),
});

/** Reloads through the services that `flutter run` registers. The VM's own call would load nothing new, and succeed. */
export class Reloader {
  /** The service that each method stands for, such as `hotRestart` for `s0.hotRestart`. */
  readonly #services = new Map<string, unknown>();

  constructor(private readonly vm: VmService) {}

  hear({ kind, service, method }: VmEvent): void {
    if (typeof method !== 'string') return;
    if (kind === 'ServiceRegistered') this.#services.set(method, service);
    else this.#services.delete(method);
  }

  methodFor(restart: boolean): string {
    const found = [...this.#services].findLast(([, service]) => service === (restart ? 'hotRestart' : 'reloadSources'));
    if (!found) throw noTool();
    return found[0];
  }

  async run(method: string, isolateId: string, deadline: Deadline): Promise<void> {
    const params = { isolateId, force: false, pause: false };
    const report = await this.vm.call(method, params, reportSchema, deadline).catch((error: unknown) => {
      const code = rpcCodeOf(error);
      if (code === METHOD_NOT_FOUND) throw noTool();
      const isRefusal = error instanceof TillerError && code !== undefined && code !== SERVICE_DISAPPEARED;
      throw isRefusal ? failed(`${error.details.reason}`) : error;
    });
    if (report.success === true || (report.type === 'Success' && report.success === undefined)) return;
    throw failed(report.notices.map(({ message }) => message).join(' ') || 'no reason was given');
  }
}

function noTool(): TillerError {
  const message =
    "No Flutter tool is attached to compile the changes, so nothing was reloaded. Start a debug build with `flutter run`, or run `flutter attach` in the app's folder.";
  return new NotSent('no_flutter_tool', message);
}

function failed(reason: string): TillerError {
  const message = `The reload failed (${reason}). The output of \`flutter run\` has the compiler's errors, and some changes need a restart.`;
  return new Answered('reload_failed', message);
}
