import { asSentence } from '../command/consent.ts';
import { confirmationRequired, TillerError } from '../core/errors.ts';
import type { Approval } from './approval.ts';

const detailsOf = ({ id, kind, what }: Approval) => ({ kind, what, approval_id: id });

export const askInChat = (approval: Approval) => confirmationRequired(asSentence(approval), detailsOf(approval));

export function approvalPending(approval: Approval): TillerError {
  const message =
    `${asSentence(approval)}. The person has not answered yet, and nothing was done. They can run \`tiller approve ${approval.id}\` ` +
    'in a terminal of their own. Repeat the call to wait again; confirm does not change this.';
  return new TillerError('approval_pending', message, detailsOf(approval));
}

export function approvalRefused(approval: Approval): TillerError {
  const reason = approval.answer?.words;
  const message =
    `The person refused \`${approval.what}\`, and nothing was done.${reason ? ` They said: "${reason}"` : ''} Don't try another way. ` +
    `If they change their mind, they run \`tiller approvals forget ${approval.id}\`.`;
  return new TillerError('approval_refused', message, { ...detailsOf(approval), reason });
}
