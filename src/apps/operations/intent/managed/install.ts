import { resolve } from 'node:path';
import { z } from 'zod';
import { currentEnvironment } from '../../../../core/caller.ts';
import type { Deadline } from '../../../../core/deadline.ts';
import { type Failure, TillerError, toFailure } from '../../../../core/errors.ts';
import { type DeviceTarget, partsOf } from '../../../model/target.ts';
import type { DeviceHandle } from '../../../targets/device-handle.ts';
import { appInFront, type ManagedContext, ManagedIntent, type ManagedRequest, QUERY_MS } from './managed-intent.ts';

/** How often the screen is checked for a prompt while the package manager is silent. */
const POLL_MS = 500;

/** Android's own installer, the makers' and Play Protect. */
const INSTALLERS = /installer|securitycenter|safecenter|com\.android\.vending/;

const apkSchema = z.looseObject({ path: z.string(), bytes: z.number(), sha256: z.string(), packageName: z.string() });

class Install extends ManagedIntent {
  /** Why the install failed, for the reply to the command that began it. */
  failure: Failure | undefined;

  async run(apk: z.output<typeof apkSchema>, allowDowngrade: boolean): Promise<void> {
    const { intent, device } = this;
    try {
      this.note({ phase: 'installing' }, 'waiting_for_observation');
      await device.changeUnqueued(
        { operation: 'install', apk, allowDowngrade },
        `${intent.id}:install`,
        intent.lifetime,
      );
      this.note({ phase: 'verifying', requestSucceeded: true });
      const installed = await device.ask({ operation: 'installed' }, intent.lifetime.within(3 * QUERY_MS));
      const after = { ...installed, identityMatches: installed.sha256 === apk.sha256 };
      if (after.identityMatches) return await this.conclude('completed', { after });
      this.note({ after });
      const why = installed.known
        ? 'what is installed is another file'
        : "the installed file can't be read to compare it";
      const message = `The package manager reported success, and ${why}.`;
      throw new TillerError('installed_apk_identity_mismatch', message, { dispatched: true });
    } catch (error) {
      this.failure = toFailure(error);
      const isUnknown = this.failure.ambiguous === true;
      const facts = isUnknown ? {} : { requestSucceeded: this.facts.requestSucceeded ?? false };
      await this.conclude(isUnknown ? 'inconclusive' : 'failed', facts, this.failure).catch(() =>
        intent.end('blocked_evidence_store', null),
      );
    }
  }

  async review(deadline?: Deadline): Promise<boolean> {
    const { intent } = this;
    while (deadline && !(await deadline.within(POLL_MS).until(intent.changed.subscribe, () => intent.hasEnded))) {
      if (deadline.expired) return false;
      const packageName = await appInFront(this.device, deadline).catch(() => undefined);
      if (!packageName || !INSTALLERS.test(packageName)) continue;
      // The install may end, or a decision come, at any moment.
      await intent.observe({ observationTarget: { packageName } }).catch(() => {});
      if (!intent.isEnding) break;
    }
    return true;
  }
}

type Request = ManagedRequest & { apkPath: string; allowDowngrade: boolean };

export async function startInstall(given: DeviceHandle, request: Request, context: ManagedContext) {
  const { devices, intents, caller, deadline } = context;
  const env = caller.env ?? currentEnvironment();
  const path = resolve(caller.cwd, request.apkPath);
  const apk = apkSchema.parse(await devices.ask('android', { operation: 'inspect', path }, env, deadline));
  const { packageName } = apk;
  const named = partsOf(given.target).app;
  if (named && named !== packageName) {
    const message = `${path} is ${packageName}, and not ${named}. Nothing was installed.`;
    throw new TillerError('apk_package_mismatch', message, { field: 'packageName' });
  }
  const target: DeviceTarget = Object.assign({ ...given.target }, { packageName, provider: 'uia' } as const);
  const before = await devices.handle(target, { env }).ask({ operation: 'installed' }, deadline.within(3 * QUERY_MS));
  const intent = await intents.create({ ...request, goal: `Install ${packageName}`, target }, context);
  const device = devices.handle(target, { env, operator: intent });
  const facts = { kind: 'install-apk', artifact: apk, before, requestSucceeded: null, verified: false };
  const install = new Install(intent, device, 'installation', facts, ['tap']);
  void install.run(apk, request.allowDowngrade);
  await install.review(deadline);
  return intent.reply(0, install.failure);
}
