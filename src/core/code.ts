/** A user's code, read once, so that an edit to its file changes nothing that has begun. */
export interface Code {
  language: 'javascript' | 'python';
  source: string;
  /** Its imports are looked for beside this, and its errors name it. */
  filename: string;
  entrypoint: string;
}
