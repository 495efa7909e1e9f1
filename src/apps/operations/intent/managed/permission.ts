import { z } from 'zod';
import { Deadline } from '../../../../core/deadline.ts';
import { TillerError } from '../../../../core/errors.ts';
import { partsOf } from '../../../model/target.ts';
import type { DeviceHandle } from '../../../targets/device-handle.ts';
import type { Intent } from '../intent.ts';
import { appInFront, type ManagedContext, ManagedIntent, type ManagedRequest, QUERY_MS } from './managed-intent.ts';

export const OUTCOMES = ['allow', 'allow-once', 'deny', 'dismiss'] as const;

/** Android's own dialog, the one from before Android 10, and Xiaomi's. */
const DIALOGS = /permissioncontroller|packageinstaller|lbe\.security/;

/** A dialog fades out, and Android stores the answer a moment later. */
const CLOSING_MS = 2000;
const POLL_MS = 100;

const stateSchema = z.object({ granted: z.boolean(), flags: z.array(z.string()) });

type State = z.output<typeof stateSchema>;

type Request = ManagedRequest & { permission: string; userId: number; outcome: (typeof OUTCOMES)[number] };

const HAS_OUTCOME: Record<Request['outcome'], (after: State, before: State) => boolean> = {
  allow: ({ granted, flags }) => granted && !flags.includes('ONE_TIME'),
  'allow-once': ({ granted, flags }) => granted && flags.includes('ONE_TIME'),
  deny: ({ granted, flags }) => !granted && (flags.includes('USER_SET') || flags.includes('USER_FIXED')),
  dismiss: (after, before) => JSON.stringify(after) === JSON.stringify(before),
};

async function stateOf(device: DeviceHandle, { permission, userId }: Request, deadline: Deadline): Promise<State> {
  const answer = await device.ask({ operation: 'permission', permission, userId }, deadline.within(QUERY_MS));
  return stateSchema.parse(answer);
}

class PermissionDialog extends ManagedIntent {
  constructor(
    intent: Intent,
    device: DeviceHandle,
    private readonly request: Request,
    private readonly before: State,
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
      const after = await stateOf(device, request, intent.lifetime).catch(() => undefined);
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
        await closing.sleep(POLL_MS);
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

export async function startPermissionDialog(given: DeviceHandle, request: Request, context: ManagedContext) {
  const { devices, intents, deadline } = context;
  const { target } = given;
  const before = await stateOf(given, request, deadline);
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
