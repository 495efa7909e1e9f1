/** What each folder of src/ may import besides itself. docs/architecture.md explains the layers. */
const LAYERS = {
  core: [],
  process: ['core'],
  mailbox: ['core', 'process'],
  terminal: ['core', 'process'],
  events: ['core'],
  guard: ['core', 'process', 'events'],
  goals: ['core', 'process', 'events', 'terminal'],
  browser: ['core', 'process'],
  apps: ['core', 'process', 'mailbox', 'browser'],
  providers: ['core', 'process', 'browser', 'apps/model'],
  host: ['core', 'process', 'providers'],
  runner: ['core', 'process'],
  agents: ['core', 'process', 'events', 'project'],
  project: ['core', 'process', 'events'],
  workspace: ['core', 'process', 'events', 'terminal', 'goals', 'browser', 'apps', 'agents', 'project'],
  'window/host': ['core', 'process', 'browser', 'workspace/shared'],
  'window/ui': ['workspace/shared'],
  runtime: [
    'core',
    'process',
    'mailbox',
    'events',
    'terminal',
    'guard',
    'goals',
    'browser',
    'apps',
    'agents',
    'project',
    'workspace',
  ],
  mcp: ['core', 'process', 'mailbox', 'apps/front'],
  cli: ['core', 'process', 'mailbox', 'events', 'apps/front', 'agents/report.ts', 'agents/hooks'],
  // It shows what any client can do, so it has only the MCP tools and the command line.
  demo: [],
};

const folders = (names) => `^src/(${names.join('|')})(/|$)`;

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) => ({
      name: `${layer}-imports`,
      severity: 'error',
      from: { path: folders([layer]) },
      to: { path: '^src/', pathNot: folders([layer, ...allowed]) },
    })),
    {
      name: 'folder-without-a-layer',
      severity: 'error',
      from: { pathNot: folders(Object.keys(LAYERS)), path: '^src/' },
      to: {},
    },
    {
      name: 'cli-stays-light',
      comment: 'The command line must start nearly as fast as Node itself.',
      severity: 'error',
      from: { path: '^src/cli/main\\.ts$' },
      to: { path: 'node_modules/(?!fastest-levenshtein/)', reachable: true },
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
      from: { path: '^src/(providers/web/page|window/ui|workspace/shared)/' },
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
    doNotFollow: { path: 'node_modules' },
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
