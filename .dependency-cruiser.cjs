const BELOW_WINDOW = [
  'core',
  'process',
  'command',
  'events',
  'terminal',
  'goals',
  'browser',
  'apps',
  'agents',
  'project',
];

/** What each folder of src/ may import besides itself. docs/architecture.md explains the layers. */
const LAYERS = {
  core: [],
  process: ['core'],
  command: ['core'],
  mailbox: ['core', 'process'],
  terminal: ['core', 'process', 'command'],
  events: ['core', 'command'],
  guard: ['core', 'process', 'command', 'events'],
  checks: ['core', 'process', 'guard', 'terminal/pattern.ts'],
  goals: ['core', 'process', 'command', 'events', 'terminal', 'checks', 'project'],
  browser: ['core', 'process'],
  apps: ['core', 'process', 'command', 'mailbox', 'browser'],
  'apps/model': ['core', 'command/fields.ts'],
  'apps/targets': ['core', 'process', 'browser', 'apps/model', 'apps/settings.ts'],
  providers: ['core', 'process', 'browser', 'apps/model'],
  host: ['core', 'process', 'providers', 'apps/model'],
  runner: ['core', 'process'],
  agents: ['core', 'process', 'command', 'events', 'project'],
  project: ['core', 'process', 'command', 'events'],
  window: BELOW_WINDOW,
  'window/protocol': [],
  'window/settings': ['core', 'process', 'command', 'terminal', 'browser', 'agents', 'project', 'window/protocol'],
  'window/model': [...BELOW_WINDOW, 'window/protocol', 'window/settings'],
  'window/actions': [...BELOW_WINDOW, 'window/protocol', 'window/settings', 'window/model'],
  'window/host': ['core', 'process', 'browser', 'window/protocol'],
  'window/ui': ['window/protocol'],
  'goal-run': ['core', 'process', 'command', 'terminal', 'goals', 'agents', 'project', 'window/settings/agents.ts'],
  runtime: [
    'goal-run',
    'core',
    'process',
    'command',
    'mailbox',
    'events',
    'terminal',
    'guard',
    'goals',
    'browser',
    'apps',
    'agents',
    'project',
    'window',
  ],
  mcp: ['core', 'process', 'command', 'mailbox', 'apps/front.ts', 'apps/envelope/envelope.ts'],
  cli: [
    'core',
    'process',
    'command',
    'mailbox',
    'events',
    'apps/front.ts',
    'apps/envelope/envelope.ts',
    'agents/report.ts',
    'agents/hooks',
    'apps/model/device.ts',
  ],
  // It shows what any client can do, so it drives Tiller only by the MCP tools and the command line.
  demo: ['core/json.ts', 'core/jsonc.ts'],
};

/** It names the types of the other programs that the command line loads when one is asked for. */
const BUNDLE_LOADER = '^src/cli/bundles\\.ts$';

const folders = (names) => `^src/(${names.join('|')})(/|$)`;

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) => ({
      name: `${layer}-imports`,
      severity: 'error',
      from: { path: folders([layer]), pathNot: BUNDLE_LOADER },
      to: { path: '^src/', pathNot: folders([layer, ...allowed]) },
    })),
    {
      name: 'folder-without-a-layer',
      severity: 'error',
      from: { pathNot: folders(Object.keys(LAYERS)), path: '^src/' },
      to: {},
    },
    {
      name: 'browsers-run-in-hosts',
      comment: 'A hung browser or phone must never cost anyone a shell.',
      severity: 'error',
      from: { path: '^src/runtime/main\\.ts$' },
      to: { path: '^src/(browser/(cdp|launch|connect)|providers/)', reachable: true },
    },
    {
      name: 'page-code-has-no-node',
      severity: 'error',
      from: { path: '^src/(providers/web/page|window/ui|window/protocol)/' },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'no-sockets',
      comment: 'Requests travel as files, and nothing of ours listens. Only a device host dials out.',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/providers/(android|ios|flutter|native)/' },
      to: { dependencyTypes: ['core'], path: '^(net|http|https|http2|dgram|tls)$' },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
