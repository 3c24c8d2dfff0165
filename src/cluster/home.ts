import { homedir } from 'node:os';

/** Go programs ask `HOME` first, on Windows too, where Node does not. */
export const homeOf = (env: NodeJS.ProcessEnv): string => env.HOME || homedir();
