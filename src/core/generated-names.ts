/** Files and folders that a tool makes again by itself, in any project. Case is ignored, as it is on a Mac's disk. */
export const NEVER_SOURCE = /^(node_modules|__pycache__|\.ds_store|\.eslintcache)$|\.(pyc|tsbuildinfo)$/i;
