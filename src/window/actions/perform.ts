import { dispatch, parse } from '../../command/dispatch.ts';
import { TillerError } from '../../core/errors.ts';
import { maskKeys } from '../../core/redaction/index.ts';
import { suggest } from '../../core/suggest.ts';
import type { Block, BlockCause } from '../model/blocks/block.ts';
import { promptFor } from '../model/prompt.ts';
import { splitAction } from '../protocol/chord.ts';
import type { AgentProfile } from '../settings/agents.ts';
import type { Action, ActionResult, ActionServices, WindowCall } from './action.ts';
import { actionsWith } from './index.ts';

type Agents = ReadonlyMap<string, AgentProfile>;

const FIELD = { field: 'action' };

function lookUp(request: string, agents: Agents): Action | TillerError {
  const [name, text] = splitAction(request);
  const actions = actionsWith(agents);
  const action = actions.find((known) => known.name === name);
  if (action && text !== undefined && !action.argument)
    return new TillerError('invalid_argument', `The action ${name} takes no argument.`, FIELD);
  if (action) return action;
  const names = actions.map((known) => known.name);
  const family = names.filter((known) => known.split('.')[0] === name.split('.')[0]);
  const near = suggest(name, names);
  const hint = near.startsWith(' Did') ? near : suggest(name, family);
  const message = `There is no action ${name.slice(0, 100)}.${hint} \`tiller actions\` lists them.`;
  return new TillerError('unknown_action', message, FIELD);
}

/** What is wrong with an action in a settings file, if anything. */
export function checkAction(request: string, agents: Agents): string | undefined {
  const action = lookUp(request, agents);
  if (action instanceof TillerError) return action.message;
  return action.name.startsWith('approval.approve') ? 'Only the buttons of its card approve a request.' : undefined;
}

interface ActionSource {
  block?: Block | undefined;
  /** It comes from a key or a control, so a missing argument is asked for, and a path starts in the block's folder. */
  fromPage?: boolean;
  cause?: BlockCause;
}

/** The front for actions: it reads `name:argument` as a request, and dispatches that with the caller's own call. */
export async function perform(
  request: string,
  incoming: WindowCall & ActionServices,
  { block = incoming.workspace.activeTab?.active, fromPage, cause = 'action' }: ActionSource,
): Promise<ActionResult> {
  const { workspace, caller, preferences, logger } = incoming;
  const [name, text] = splitAction(request);
  const action = lookUp(request, preferences.agents.value);
  if (action instanceof TillerError) {
    logger.info(`refused the action ${JSON.stringify(maskKeys(name.slice(0, 100)))}: ${action.code}`);
    throw action;
  }
  const { panel, env } = workspace;
  const { folder } = block ?? workspace;
  const call = { ...incoming, block, folder, base: fromPage ? folder : caller.cwd, env, cause, panel };
  const { argument, usage } = action;
  const prompt = (value: string) => promptFor(call, { name, argument: argument?.name }, value);
  if (fromPage && !action.keepsPanel) {
    workspace.notice = undefined;
    if (panel?.id !== 'confirm') workspace.show(null);
  }
  try {
    if (text === undefined && argument?.isRequired) {
      if (!fromPage) throw new TillerError('missing_argument', `The action needs an argument: ${usage}`, FIELD);
      workspace.show(action.ask ? await action.ask(call) : prompt(action.suggestion?.(call) ?? ''));
      return {};
    }
    const value = argument?.isNumber && text?.trim() ? Number(text) : text;
    const { data } = await dispatch(parse(action, argument ? { [argument.name]: value } : {}), call);
    return data;
  } catch (error) {
    // What was typed stays, to be corrected.
    if (fromPage && panel?.id === 'prompt' && panel.action === name)
      workspace.show({ ...panel, ...prompt(text ?? '') });
    throw error;
  } finally {
    workspace.changed();
  }
}
