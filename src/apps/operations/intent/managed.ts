// The Intents that Tiller itself ends: an installation, and a permission dialog.
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Call } from '../../../command/call.ts';
import { currentEnvironment } from '../../../core/caller.ts';
import { Deadline } from '../../../core/deadline.ts';
import { type Failure, invalidArgument, TillerError, toFailure } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { ActionStep } from '../../model/actions.ts';
import { type DeviceTarget, partsOf } from '../../model/target.ts';
import type { DeviceHandle } from '../../targets/device-handle.ts';
import type { Devices } from '../../targets/devices.ts';
import type { Decision } from './decision.ts';
import type { Intent, IntentManager } from './intent.ts';
import type { Intents } from './intents.ts';
import type { IntentEnding } from './record.ts';

const QUERY_MS = 10_000;

type Context = Call & { devices: Devices; intents: Intents };
type ManagedRequest = { timeoutMs: number; recordingDir?: string };

const front = z.object({ foreground: z.object({ actual: z.object({ packageName: z.string() }).nullable() }) });

async function appInFront(device: DeviceHandle, deadline: Deadline): Promise<string | undefined> {
  const answer = await device.ask({ operation: 'foreground' }, deadline.within(QUERY_MS));
  return front.parse(answer).foreground.actual?.packageName;
}

/** A job in which the agent presses the buttons, and Tiller says whether it was done. */
abstract class ManagedIntent implements IntentManager {
  constructor(
    protected readonly intent: Intent,
    protected readonly device: DeviceHandle,
    /** The reply's field for its facts. */
    private readonly field: string,
    protected facts: JsonObject,
    private readonly actions: string[],
  ) {
    intent.manager = this;
  }

  abstract review(deadline?: Deadline): Promise<boolean>;

  validate({ agentDecision }: Decision, step: ActionStep | undefined): void {
    const message =
      'Tiller completes this Intent itself, once the device shows that it is done. Act, observe or cancel.';
    if (agentDecision === 'complete') throw new TillerError('completion_not_verified', message);
    if (step && !this.actions.includes(step.action))
      throw invalidArgument('decision.action.action', `this Intent takes only ${this.actions.join(' and ')}.`);
  }

  protected note(facts: JsonObject, status?: 'waiting_for_observation'): void {
    if (this.intent.isEnding) return;
    this.facts = { ...this.facts, ...facts };
    this.intent.write('errand_progress', { status, facts: { [this.field]: this.facts } });
  }

  protected async conclude(status: IntentEnding, facts: JsonObject, failure?: Pick<Failure, 'error' | 'message'>) {
    this.note({ ...facts, phase: status, verified: status === 'completed', message: failure?.message });
    await this.intent.end(status, failure?.error ?? null);
  }
}

/** How often the screen is checked for a prompt while the package manager is silent. */
const PROMPT_POLL_MS = 500;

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
    while (
      deadline &&
      !(await deadline.within(PROMPT_POLL_MS).until(intent.changed.subscribe, () => intent.hasEnded))
    ) {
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

type InstallRequest = ManagedRequest & { apkPath: string; allowDowngrade: boolean };

export async function startInstall(given: DeviceHandle, request: InstallRequest, context: Context) {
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

export const OUTCOMES = ['allow', 'allow-once', 'deny', 'dismiss'] as const;

/** Android's own dialog, the one from before Android 10, and Xiaomi's. */
const DIALOGS = /permissioncontroller|packageinstaller|lbe\.security/;

/** A dialog fades out, and Android stores the answer a moment later. */
const CLOSING_MS = 2000;
const CLOSING_POLL_MS = 100;

const grantSchema = z.object({ granted: z.boolean(), flags: z.array(z.string()) });

type Grant = z.output<typeof grantSchema>;

type PermissionRequest = ManagedRequest & { permission: string; userId: number; outcome: (typeof OUTCOMES)[number] };

const HAS_OUTCOME: Record<PermissionRequest['outcome'], (after: Grant, before: Grant) => boolean> = {
  allow: ({ granted, flags }) => granted && !flags.includes('ONE_TIME'),
  'allow-once': ({ granted, flags }) => granted && flags.includes('ONE_TIME'),
  deny: ({ granted, flags }) => !granted && (flags.includes('USER_SET') || flags.includes('USER_FIXED')),
  dismiss: (after, before) => JSON.stringify(after) === JSON.stringify(before),
};

async function grantOf(
  device: DeviceHandle,
  { permission, userId }: PermissionRequest,
  deadline: Deadline,
): Promise<Grant> {
  const answer = await device.ask({ operation: 'permission', permission, userId }, deadline.within(QUERY_MS));
  return grantSchema.parse(answer);
}

class PermissionDialog extends ManagedIntent {
  constructor(
    intent: Intent,
    device: DeviceHandle,
    private readonly request: PermissionRequest,
    private readonly before: Grant,
  ) {
    const { permission, outcome } = request;
    const facts = { kind: 'permission-dialog', permission, outcome, before, verified: false };
    super(intent, device, 'permissionDialog', facts, outcome === 'dismiss' ? ['tap', 'back'] : ['tap']);
    this.note({ phase: 'waiting', dialogClosed: false, actionCount: 0 });
  }

  async review(deadline?: Deadline): Promise<boolean> {
    const { intent, device, request, before } = this;
    const closing = deadline?.within(CLOSING_MS) ?? new Deadline(0);
    while (!intent.isEnding) {
      const front = await appInFront(device, intent.lifetime).catch(() => undefined);
      const after = await grantOf(device, request, intent.lifetime).catch(() => undefined);
      const dialogClosed = front !== undefined && !DIALOGS.test(front);
      const actionCount = intent.log.records.filter(
        ({ kind, facts }) => kind === 'action-receipt' && facts.dispatched !== false,
      ).length;
      const facts = { after, dialogClosed, actionCount, pending: undefined };
      const hasOutcome = after !== undefined && HAS_OUTCOME[request.outcome](after, before);
      // An app that asks for several permissions keeps the dialog up for the next.
      const isAnswered = actionCount > 0 && after !== undefined && !HAS_OUTCOME.dismiss(after, before);
      if (dialogClosed && actionCount === 0) {
        const message = 'The dialog was closed by someone else, so this Intent proves nothing.';
        await this.conclude('failed', facts, { error: 'permission_changed_without_owned_action', message });
      } else if (dialogClosed && hasOutcome) {
        await this.conclude('completed', facts);
      } else if (!closing.expired && actionCount > 0) {
        await closing.sleep(CLOSING_POLL_MS);
      } else if (isAnswered && hasOutcome) {
        await this.conclude('completed', facts);
      } else if (isAnswered || (dialogClosed && after)) {
        const message = `The dialog was answered, and the outcome is not ${request.outcome}.`;
        await this.conclude('failed', facts, { error: 'permission_outcome_mismatch', message });
      } else {
        this.note({ ...facts, pending: actionCount > 0 ? 'activity_closure' : undefined });
        break;
      }
    }
    return true;
  }
}

export async function startPermissionDialog(given: DeviceHandle, request: PermissionRequest, context: Context) {
  const { devices, intents, deadline } = context;
  const { target } = given;
  const before = await grantOf(given, request, deadline);
  const packageName = await appInFront(given, deadline);
  if (!packageName || !DIALOGS.test(packageName)) {
    const message = `No permission dialog is showing: ${packageName ?? 'no app'} is in front. Make the app ask first, or use permission-grant.`;
    throw new TillerError('permission_dialog_not_found', message);
  }
  const goal = `Answer ${request.outcome} when ${partsOf(target).app} asks for ${request.permission}`;
  const view = { provider: 'uia', observationTarget: { packageName } };
  const intent = await intents.create({ ...request, goal, target, ...view }, context);
  const device = devices.handle(target, { env: intent.options.env, operator: intent });
  new PermissionDialog(intent, device, request, before);
  return intent.reply(0, await intent.observe({}));
}
