import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  isInputRequiredResult,
  Server,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { AppFront } from '../apps/front.ts';
import { type Catalogue, needsEnvironment } from '../command/catalogue.ts';
import { type Caller, currentEnvironment } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { noWindow, TillerError, toFailure } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { suggest } from '../core/suggest.ts';
import { VERSION } from '../core/version.ts';
import { MailboxClient } from '../mailbox/client.ts';
import { findRuntime, runtimeScriptIn } from '../mailbox/launch.ts';
import { ClientApprovals } from './approvals.ts';
import { formHabitsOf } from './client-forms.ts';
import { limitsOf } from './client-limits.ts';
import { CODEX_STATE, type Conversation, Conversations, helperOf } from './conversations.ts';
import { instructionsFor } from './instructions.ts';
import { CallProgress } from './progress.ts';
import { resultOf, type ToolReply } from './results.ts';
import { ClientRoots } from './roots.ts';
import { argumentsFor, describeTool } from './tools.ts';
import { LineTransport } from './transport.ts';

export interface ServeOptions {
  catalogue: Catalogue;
  /** Also list the tools that are left out by default. */
  listsAll: boolean;
  config: ConfigFolder;
  /** The folder of the built program. */
  dist: string;
}

/** Serves the catalogue's tools until the client goes. The runtime checks the arguments and does the work. */
export function serve({ catalogue, listsAll, config, dist }: ServeOptions): void {
  const tools = new Map(catalogue.flatMap((entry) => (entry.tool ? [[entry.tool.name, entry]] : [])));
  const listed = new Map([...tools].filter(([, { tool }]) => listsAll || !tool?.unlisted));
  const mailbox = new MailboxClient(config, runtimeScriptIn(dist));
  const apps = new AppFront(dist, mailbox);
  const conversations = new Conversations(config);
  const approvals = new ClientApprovals(mailbox);
  const roots = new ClientRoots(config);

  async function call(
    name: string,
    given: JsonObject,
    conversation: Conversation,
    helper: string | undefined,
    ofCall: Pick<Caller, 'cwd' | 'roots' | 'replyBytes' | 'canAsk'>,
    signal: AbortSignal,
    progress: CallProgress,
  ): Promise<ToolReply> {
    const reply = (text: string) => ({ text, isError: !text.startsWith('{"ok":true') });
    try {
      const entry = tools.get(name);
      if (!entry) {
        const shown = name.slice(0, 100);
        throw new TillerError('unknown_tool', `There is no tool ${shown}.${suggest(shown, [...listed.keys()])}`);
      }
      const args = argumentsFor(entry, given);
      const caller = { ...conversation.caller, ...ofCall };
      // These two tools stand for the app commands, and their replies have forms of their own.
      if (entry.name === 'capabilities') return reply(JSON.stringify(apps.capabilities(args, caller.replyBytes)));
      // Every call waits for this, which keeps calls in their order.
      const ofShell = await conversation.environment();
      // A browser or a window needs the display, which the client has given this server for that.
      const needsDisplay = entry.tool?.family === 'app' || entry.name === 'open';
      const environment = needsDisplay ? { ...currentEnvironment(), ...ofShell } : ofShell;
      const client_id = given.client_id ?? helper;
      if (entry.tool?.appCommand) {
        const request = { command: entry.tool.appCommand, arguments: args, extract: null, client_id };
        return { ...(await apps.runAsText(request, { ...caller, env: environment }, signal)), isPlain: true };
      }
      if (entry.name === 'app') {
        const envelope = await apps.run({ ...args, client_id }, { ...caller, env: environment }, signal);
        return { text: JSON.stringify(envelope), isError: envelope.failureStage !== undefined };
      }
      if (entry.needsWindow && !findRuntime(config)) throw noWindow();
      const env = needsEnvironment(entry, args, 'agent') ? environment : undefined;
      const request = { command: entry.name, args, ...caller, env, waitMs: progress.remainingMs };
      return reply(await mailbox.call(request, signal, progress.report));
    } catch (error) {
      return reply(JSON.stringify(toFailure(error)));
    }
  }

  function createServer() {
    const server = new Server(
      { name: 'tiller', version: VERSION },
      {
        capabilities: { tools: {}, experimental: { [CODEX_STATE]: {} } },
        instructions: instructionsFor(catalogue.flatMap(({ tool }) => tool?.family ?? [])),
      },
    );
    server.setRequestHandler('tools/list', () => ({
      tools: [...listed].map(([name, entry]) => describeTool(name, entry)),
    }));
    server.setNotificationHandler('notifications/roots/list_changed', () => roots.forget());
    server.setRequestHandler('tools/call', async ({ params }, context) => {
      const { envelope, signal }: { envelope?: JsonObject; signal: AbortSignal } = context.mcpReq;
      // The newer protocol names the client in each request, and the older one in its handshake.
      const client = envelope?.[CLIENT_INFO_META_KEY] ?? server.getClientVersion();
      const limits = limitsOf(client);
      const conversation = conversations.of(client, params._meta);
      const capabilities = envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities();
      const args = params.arguments ?? {};
      const progress = new CallProgress(client, context.mcpReq);
      const place = await roots.placeOf(conversation.caller, capabilities, context.mcpReq);
      if (isInputRequiredResult(place)) return place;
      const reply = await approvals.serve({
        args,
        forms: formHabitsOf(client, capabilities, params._meta),
        request: context.mcpReq,
        attempt: (canAsk) =>
          call(
            params.name,
            args,
            conversation,
            helperOf(params._meta),
            { ...place, replyBytes: limits?.replyBytes, canAsk: canAsk || undefined },
            signal,
            progress,
          ),
      });
      if (isInputRequiredResult(reply)) return reply;
      // The newer protocol doesn't tell of a change of roots, and a refusal may make the person add one.
      if (reply.isError && reply.text.includes('guard_refused')) roots.forget();
      return resultOf(reply, limits, config);
    });
    return server;
  }

  serveStdio(createServer, { transport: new LineTransport() });
  process.on('exit', () => mailbox.close());
}
