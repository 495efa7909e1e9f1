/** What each family of tools is for, and the tool to begin with. */
const USES: Record<string, string> = {
  terminal:
    'persistent shells (os_run, which can wait until done or ready), verified goals for work that must go on until it is done (os_goal_start)',
  app: 'web and phone apps (app_open)',
  window: 'a window that the person watches (window_run)',
};

const IN_A_GOAL = 'Keep at a goal until os_goal_update accepts status:"completed" or "blocked", and report its proof.';

const RULES = [
  "Never type passwords or keys: the person does. Pass confirm:true only after the person's yes. Don't work around a refusal.",
  "client_id, an optional chat id, hides other chats' work.",
];

/**
 * What the server tells a client, about the families of tools that it serves. Codex shows only the first line until a
 * tool is looked up, and then repeats all of this in each tool. So that line stands alone, and the rest is short.
 */
export function instructionsFor(families: readonly string[]): string {
  const uses = Object.entries(USES).flatMap(([family, use]) => (families.includes(family) ? use : []));
  const goals = families.includes('terminal') ? [IN_A_GOAL] : [];
  return [`Use Tiller for ${uses.join(', ')}.`, ...goals, ...RULES].join('\n');
}
