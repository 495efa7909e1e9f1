/** Undoes the modes that an ended program had set, and leaves the cursor where it is. */
const PLAIN_MODES = '\x18\x1b7\x1b[r\x1b8\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b[?7;25h\x1b>\x1b(B\x1b[0m';

/** What goes between the output of a shell that has ended and that of the next: a reset, and a line. */
export function dividerAfter(output: Buffer): Buffer {
  const wasFullScreen = output.lastIndexOf('\x1b[?1049h') > output.lastIndexOf('\x1b[?1049l');
  return Buffer.from(
    `${wasFullScreen ? '\x1b[?1049l' : ''}${PLAIN_MODES}\r\n\x1b[J\x1b[2m${'─'.repeat(12)}\x1b[0m\r\n`,
  );
}
