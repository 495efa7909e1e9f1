// The runtime of 0.1.0 may outlive an upgrade, with the user's shells in it.
import type { Request } from './request.ts';

const UNKNOWN_FIELD = '{"ok":false,"error":"bad_request","message":"The request is malformed: Unrecognized key';
const UNKNOWN_NAME = /^\{"ok":false,"error":"(unknown_command|unsupported_argument)"/;

const ADVICE =
  'The runtime is from before your upgrade of Tiller, so it may lack this. Run `tiller runtime stop` when its sessions can end.';

/** What to send in place of a request that was refused for the fields which have been added since. */
export function withoutLaterFields(request: Request, reply: string | undefined): Request | undefined {
  const { replyBytes, conversation, viaDaemon, canAsk, roots, waitMs, ...rest } = request;
  return reply?.startsWith(UNKNOWN_FIELD) ? rest : undefined;
}

/** Its refusal of a later command or argument would not say why. */
export function withUpgradeAdvice(reply: string): string {
  if (!UNKNOWN_NAME.test(reply)) return reply;
  const failure = JSON.parse(reply);
  return JSON.stringify({ ...failure, message: `${ADVICE} ${failure.message}` });
}
