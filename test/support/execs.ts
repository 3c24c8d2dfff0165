/** A kubeconfig's `exec` entry that runs a line of JavaScript. `print(status)` answers as a plugin does. */
export function execPlugin(script: string) {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const print = `const print = (status) => console.log(JSON.stringify({ apiVersion: '${apiVersion}', kind: 'ExecCredential', status }));`;
  return { apiVersion, interactiveMode: 'Never', command: process.execPath, args: ['-e', `${print} ${script}`] };
}
