/** Some clients show only the first 512 characters, so those stand alone. */
export const INSTRUCTIONS = [
  'Tiller gives you persistent shells on real terminals. Run commands with os_run: it returns the output and the true exit code.',
  'done:false means that the command is still running: wait with os_read_output (wait_ms or until), or answer it with os_send_input.',
  'Pass next_seq and next_offset back as since_seq and since_offset, and read on while has_more is true.',
  'A reply from os_send_input never means that anything finished.',
  'Give a server or a watcher a session of its own (os_create_session), and read vim or top with format:"screen".',
  "Sessions outlive this connection and may be shared: check os_list_sessions before using one that you didn't create.",
  'If you have a stable id for this chat, pass it as client_id in every call.',
  'Never type passwords, keys or tokens: the person enters those with `tiller session attach <id>`.',
].join('\n');
