/** `tiller --help`: the commands that a newcomer needs first, by job. It must fit 24 rows of 80 columns. */
export const OVERVIEW = `Tiller gives coding agents terminals, apps and verified goals, in a window that
you share with them.

Get started
  tiller demo                 Watch an agent fix a bug, and Tiller verify it
  tiller setup CLIENT         Connect Claude Code, Codex or another client
  tiller doctor               Check what is installed, and the settings
Terminals, goals and apps
  tiller session exec CMD     Run a command in a persistent shell
  tiller session list|attach  See the shells, and watch or type in one
  tiller goal run TEXT        Have an agent work until each --check CMD passes
  tiller goal start|report    Begin a goal yourself, and see what was proven
  tiller app COMMAND          Observe and drive a web or phone app
The window and your project
  tiller open [FOLDER]        Open the window
  tiller run CMD              Run a command where the person can watch
  tiller approvals            See what waits for you, to approve or refuse it
  tiller undo [--confirm]     Put back what an agent's last command or turn did
  tiller snapshots OPERATION  List, diff or restore the files of an earlier turn

tiller COMMAND --help gives a command's options, and tiller help TOPIC lists all
the commands of a topic: terminals, goals, safety, apps, window, projects,
settings, hooks or runtime.
`;

/** `tiller help TOPIC`. Every command is under one topic, by its first word. */
export const TOPICS: Record<string, { about: string; words: string }> = {
  terminals: { about: 'Shells that keep their state between commands, and lose no output.', words: 'session' },
  goals: { about: 'Work that is done only when Tiller has run its checks.', words: 'goal' },
  safety: { about: "Your consent to an agent's risky commands.", words: 'approvals approve refuse' },
  apps: { about: 'Web, Android, iOS and Flutter apps. `tiller app --help` lists their commands.', words: 'app doctor' },
  window: {
    about: 'Tabs and blocks that a person and agents share. Every control can be scripted.',
    words:
      'open quit state do actions send read run ui press button type key click shot wait signal workspace agents prompt events',
  },
  projects: { about: "Saved states of a project's files.", words: 'undo snapshots pack' },
  settings: {
    about: 'The files of the config folder, and the set-up of agent clients and shells.',
    words: 'setup set edit theme skin dock backup restore where completion',
  },
  hooks: {
    about: 'Agent clients call these. `tiller setup` installs them, so you seldom type one.',
    words: 'brief snapshot note ask statusline guard',
  },
  runtime: {
    about: 'The background process that holds shells, browsers and windows, and the ways to reach it.',
    words: 'runtime log mcp demo',
  },
};
