/** Stands in the records that this process writes, and so tells them from an earlier runtime's. */
export const THIS_RUNTIME = crypto.randomUUID();
