// The hooks' part in undo. It is in the snapshot's bundle, which a call that changes no file never loads.
import type { Risk } from '../../command/consent.ts';
import { currentEnvironment } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { Deadline } from '../../core/deadline.ts';
import { messageOf } from '../../core/errors.ts';
import { Logger } from '../../core/logger.ts';
import { endCall, protect } from '../../project/undo/protect.ts';
import type { Action } from '../../project/undo/risks.ts';
import { endTurn } from '../../project/undo/spans.ts';
import type { ToolCall } from './tool-call.ts';

/** A client gives a hook 10 s, and then runs the tool. The rest is for asking. */
const SAVED_BY_MS = 6000;

export async function protectTool(
  config: ConfigFolder,
  { conversation, key, isRelay }: ToolCall,
  action: Omit<Action, 'config' | 'env' | 'agent'>,
  consent: (risks: Risk[]) => Promise<boolean>,
): Promise<void> {
  const deadline = new Deadline(Math.max(0, SAVED_BY_MS - performance.now()));
  const whole = { ...action, config, env: currentEnvironment(), agent: { conversation } };
  let wasAsked = false;
  try {
    await protect(whole, { via: isRelay ? 'relay' : 'hook', key, limit: () => deadline }, (risks) => {
      wasAsked = true;
      return consent(risks);
    });
  } catch (error) {
    // A hook that failed would let the call through.
    new Logger(config.log).info(`undo: nothing was saved before a tool call: ${messageOf(error)}`);
    if (!wasAsked) await consent(action.risks.map((risk) => (risk.paths ? { ...risk, isUnsaved: true } : risk)));
  }
}

export const toolEnded = (config: ConfigFolder, { key }: ToolCall) => endCall(config, key, currentEnvironment());

export function turnEnded(config: ConfigFolder, owner: string): Promise<void> {
  return endTurn(config, owner, currentEnvironment()).catch((error) =>
    new Logger(config.log).info(`undo: the end of a turn wasn't recorded: ${messageOf(error)}`),
  );
}
