/** Some clients show only the first 512 characters, so those stand alone. Claude Code shows 2,048. */
const PARAGRAPHS: [family: string | undefined, lines: string[]][] = [
  [
    'terminal',
    [
      'Tiller gives you persistent shells, and goals that it verifies. os_run returns the output and true exit code of a command.',
      'done:false means it is still running: wait with os_read_output or answer with os_send_input, whose reply never means done.',
      'Asked to work until something is done? Call os_goal_start with autonomy:"autonomous" and a check for each criterion,',
      'pass goal_id with every command, and go on until os_goal_update accepts status:"completed".',
    ],
  ],
  [
    undefined,
    [
      'Never type passwords, keys or tokens: the person enters those in the window or with `tiller session attach <id>`.',
      'On confirmation_required, ask the person, and only after their yes repeat the call with confirm:true.',
      "guard_refused and secret_refused are final: don't look for another way.",
    ],
  ],
  [
    'terminal',
    [
      'In a goal, take one small step, read its result, and record evidence and next_action with os_goal_update.',
      "Don't end your turn while it is active. On stalled:true change your approach; with no way forward, set",
      'status:"blocked" and a reason. Tell the person the final status and proof as they are.',
      'Pass next_seq and next_offset back as since_seq and since_offset, and read on while has_more is true.',
      'Give a server a session of its own (os_create_session), and read vim or top with format:"screen".',
      "Sessions outlive this connection and may be shared: check os_list_sessions before using one that you didn't create.",
      "If this chat has a stable id, pass it as client_id in every call, and you see only this chat's work.",
    ],
  ],
  [
    'app',
    [
      'For an app, call run with extract null and the command web-open, or devices for a phone. Every action replies with the',
      'screen and what changed. Select by nodeRef, or by text, role, label and within. For a flow with evidence, start an',
      'intent; for a fixed one, a script. capabilities gives each contract. Never repeat an ambiguous action: observe.',
    ],
  ],
  [
    'window',
    [
      'The window_ tools drive a window that the person watches. window_run shows them a command, window_do opens pages and',
      "files beside it, and a page block's target in window_state works with run. block defaults to the active one.",
    ],
  ],
];

/** What the server tells a client, about the families of tools that it serves. */
export function instructionsFor(families: readonly string[]): string {
  const told = PARAGRAPHS.filter(([family]) => family === undefined || families.includes(family));
  return told.map(([, lines]) => lines.join('\n')).join('\n\n');
}
