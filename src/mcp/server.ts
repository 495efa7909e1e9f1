import { Server, type Tool } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { AppFront } from '../apps/front/front.ts';
import { currentEnvironment, currentFolder } from '../core/caller.ts';
import { type Catalogue, type CatalogueEntry, needsEnvironment } from '../core/catalogue.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { TillerError, toFailure } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import { VERSION } from '../core/version.ts';
import { MailboxClient } from '../mailbox/client.ts';
import { runtimeScriptIn } from '../mailbox/launch.ts';
import { ownIdentity } from '../process/identity.ts';
import { INSTRUCTIONS } from './instructions.ts';

export interface ServeOptions {
  catalogue: Catalogue;
  config: ConfigFolder;
  /** The folder of the built program. */
  dist: string;
}

/** Serves the catalogue's tools until the client goes. The runtime checks the arguments and does the work. */
export function serve({ catalogue, config, dist }: ServeOptions): void {
  const tools = new Map(catalogue.flatMap((entry) => (entry.tool ? [[entry.tool.name, entry]] : [])));
  const mailbox = new MailboxClient(config, runtimeScriptIn(dist));
  const apps = new AppFront(dist, mailbox);
  const environment = currentEnvironment();

  async function call(name: string, args: Record<string, unknown>, signal: AbortSignal) {
    const reply = (text: string) => ({ text, isError: !text.startsWith('{"ok":true') });
    try {
      const entry = tools.get(name);
      if (!entry) throw new TillerError('unknown_tool', `There is no tool ${name}.${suggest(name, [...tools.keys()])}`);
      const caller = { origin: 'agent', cwd: currentFolder(), process: ownIdentity() } as const;
      if (entry.name === 'capabilities') return reply(JSON.stringify(apps.capabilities(args)));
      if (entry.name === 'app') {
        const envelope = await apps.run(args, caller, signal);
        return { text: JSON.stringify(envelope), isError: envelope.failureStage !== undefined };
      }
      const env = needsEnvironment(entry, args) ? environment : undefined;
      return reply(await mailbox.call({ command: entry.name, args, ...caller, env }, signal));
    } catch (error) {
      return reply(JSON.stringify(toFailure(error)));
    }
  }

  serveStdio(() => {
    const server = new Server(
      { name: 'tiller', version: VERSION },
      { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
    );
    server.setRequestHandler('tools/list', () => ({ tools: [...tools].map(([name, entry]) => describe(name, entry)) }));
    server.setRequestHandler('tools/call', async ({ params }, context) => {
      const { text, isError } = await call(params.name, params.arguments ?? {}, context.mcpReq.signal);
      return { content: [{ type: 'text', text }], isError };
    });
    return server;
  });
  process.on('exit', () => mailbox.close());
}

function describe(name: string, { summary, details, input, effect }: CatalogueEntry): Tool {
  return {
    name,
    description: details ? `${summary} ${details}` : summary,
    inputSchema: input,
    annotations: {
      readOnlyHint: effect === 'reads',
      destructiveHint: effect === 'destroys',
      idempotentHint: effect === 'reads',
      openWorldHint: effect === 'destroys',
    },
  };
}
