/** These are facts and not orders, since clients take orders from a hook for an injection. */
export function briefFor(block: number | undefined): string {
  const where =
    block === undefined
      ? 'Tiller is installed on this machine. When its window is open (`tiller state` says so), the person can see what is put there.'
      : `This session runs in block ${block} of Tiller's window, which the person is looking at.`;
  return [
    where,
    '- `tiller run <command>` runs a command in a block where the person can watch it, and exits with its code.',
    '- `tiller do file.open:<path>:<line>` shows a file, and `tiller ask <url>` lets the person choose where a page opens.',
    '- `tiller state` gives the tabs and blocks as JSON, with their programs and ports. `tiller read --block N` gives the text of one.',
    '- The project is saved before each turn, and `tiller snapshots list` shows those snapshots.',
    "- In a sandbox the `tiller` command can't write its mailbox, and fails with mailbox_unwritable. Tiller's MCP tools do the same " +
      'work from there: window_run, window_do, window_state and window_read, and os_run for any other `tiller` command.',
    '',
  ].join('\n');
}
