// A client's subagents share its MCP server, as opencode's conversations do, and their calls look alike there.
// A hook knows whose a call is, and passes that on, so that each has a current target of its own.
import { isRecord, type JsonObject } from '../../core/json.ts';

/** Each client puts its own prefix before a tool's name. */
const APP_TOOL = /(^|_)tiller__?(app_(open|look|act)|run)$/;

/** The `client_id` to add to a call's arguments, if it is of an app tool and has none. */
export const appClientOf = (tool: string, args: unknown, owner: string | undefined): JsonObject | undefined =>
  owner && APP_TOOL.test(tool) && isRecord(args) && args.client_id === undefined ? { client_id: owner } : undefined;
