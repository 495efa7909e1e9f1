/** As the options of a `test` or a `describe`, puts it in `npm run test:release` and leaves it out of `npm test`. */
export const RELEASE = { tags: ['release'] };

/** For a loop over a table, in which only some rows are repeats. */
export const releaseIf = (isRepeat: boolean) => (isRepeat ? RELEASE : {});
