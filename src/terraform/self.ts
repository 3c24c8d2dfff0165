import { isSea } from 'node:sea';

/** tfk's own file: the single executable, or else the bundle. */
export const SELF = isSea() ? process.execPath : __filename;

/** What `process.execPath` needs to be given, before tfk's own arguments, to run tfk. */
export const SELF_ARGS = isSea() ? [] : [SELF];
