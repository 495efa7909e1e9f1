/** A person's shell turns `!!`, `!rm` and `^a^b` into an earlier line, which the guard would never see. */
export function recallsHistory(code: string): boolean {
  const bare = code.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/gs, (part) =>
    part.startsWith('"') ? part.replace(/\\./gs, '') : '',
  );
  return /(?<![$[{])![!\w?#$^*:-]|^\^/m.test(bare);
}
