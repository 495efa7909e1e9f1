/** A name such as `shop_test`, `test_shop` or `shop-test-2`, as a pattern's source. */
export const TEST_NAME = String.raw`(?:test_[\w-]+|(?:[\w-]+[_-])?(?:test(?:ing|db)?|e2e)(?:[_-]?\d+|[_-]db)?)`;

const TEST_DATABASE = new RegExp(String.raw`^(?:[\w+]+:(?://[^/]*/|(?!//)(?:\S*/)?))?${TEST_NAME}(?:\.\w+)?(?:\?.*)?$`);

/** Whether the name or the URL of a database, or the name of an environment, says that it is the tests' own. */
export const isForTests = (name = '') => TEST_DATABASE.test(name);
