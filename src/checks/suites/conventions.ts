/** Whether convention makes this a test, or a helper or fixture of tests. */
export const isTestPath = (path: string): boolean =>
  /(^|\/)(tests?|specs?|__tests__|__mocks__|__snapshots__|testdata)\/|[._](test|spec)\.\w+$|(^|\/)(test_[^/]*|conftest)\.py$/.test(
    path,
  );
