import { quote } from 'shlex';
import { start, TFK } from './process';
import type { Workspace } from './workspace';

/** Runs tfk in a terminal of 200 columns, through util-linux's `script`. */
export function inTerminal(ws: Workspace, args: string) {
  const command = `stty cols 200; exec ${quote(process.execPath)} ${quote(TFK)} ${args}`;
  const env = { TF_INPUT: '1', TF_CLI_ARGS: '', SHELL: '/bin/sh' };
  return start(
    'script',
    ['--quiet', '--return', '--command', command, '/dev/null'],
    ws.options({ input: 'open', env }),
  );
}
