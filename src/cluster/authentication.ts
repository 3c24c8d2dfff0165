import { readFileSync } from 'node:fs';
import { cannot } from '../errors';
import { mapFields } from '../json/build';
import { field, fieldsOf, itemsOf, textOf, type JsonObject, type Maybe } from '../json/value';

// What a kubeconfig's user logs in with. Whatever client-go refuses throws here too.

export interface Login {
  readonly certificate?: ClientCertificate;
  /** The paths of a certificate that is read again, for an agent may renew it. */
  readonly certificateFiles?: ClientCertificate;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly basic?: string;
  readonly exec?: ExecPlugin;
}

export interface ClientCertificate {
  readonly cert: string;
  readonly key: string;
}

export interface ExecPlugin {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: string[];
  readonly env: Record<string, string>;
  readonly interactiveMode: string;
  /** What the plugin is told about the cluster, if it asks to be. */
  readonly cluster?: JsonObject;
}

export function loginOf(user: JsonObject, cluster: JsonObject, ca: string | undefined): Login {
  if (user['auth-provider']) {
    throw new Error(
      'the user has an "auth-provider", which tfk does not support. Use an exec plugin, such as kubelogin.',
    );
  }
  const [cert, token, tokenFile] = [pem(user, 'client-certificate'), textOf(user.token), textOf(user.tokenFile)];
  const key = cert && pem(user, 'client-key');
  if (cert && !key) throw new Error('there is a client certificate without a key. Add the key.');
  const basic = user.username ? `${textOf(user.username)}:${textOf(user.password)}` : '';
  if ((basic && tokenFile) || ((basic || user.password) && token))
    throw new Error('both a token and a username or password are set. Remove one of them.');
  const files = { cert: textOf(user['client-certificate']), key: textOf(user['client-key']) };
  const exec = user.exec ? execPlugin(user.exec, cluster, ca) : undefined;
  return {
    certificate: cert && key ? { cert, key } : undefined,
    certificateFiles: files.cert && files.key ? files : undefined,
    token: token || undefined,
    tokenFile: tokenFile || undefined,
    basic: basic || undefined,
    // Any other credential turns the plugin off.
    exec: cert || token || tokenFile || basic ? undefined : exec,
  };
}

export function pem(entry: JsonObject, name: string): string | undefined {
  const [data, path] = [textOf(entry[`${name}-data`]), textOf(entry[name])];
  if (data && path) throw new Error(`the ${name} is given both as a file and as data. Remove one of them.`);
  try {
    return data ? Buffer.from(data, 'base64').toString() : path ? readFileSync(path, 'utf8') : undefined;
  } catch (error) {
    throw cannot(`read the ${name} ${path}`, error, 'Check the path in the kubeconfig.');
  }
}

function execPlugin(exec: Maybe, cluster: JsonObject, ca: string | undefined): ExecPlugin {
  const [apiVersion, command] = [textOf(field(exec, 'apiVersion')), textOf(field(exec, 'command'))];
  const interactiveMode = textOf(field(exec, 'interactiveMode')) || (apiVersion.endsWith('/v1') ? '' : 'IfAvailable');
  const variables = itemsOf(field(exec, 'env')).map(
    (each) => [textOf(field(each, 'name')), textOf(field(each, 'value'))] as const,
  );
  const lacks = [
    !command && 'a command',
    !/^client\.authentication\.k8s\.io\/v1(beta1)?$/.test(apiVersion) &&
      'the apiVersion client.authentication.k8s.io/v1 or v1beta1',
    !/^(Never|IfAvailable|Always)$/.test(interactiveMode) && 'an interactiveMode',
    variables.some(([name]) => !name) && 'a name for each variable',
  ].find(Boolean);
  if (lacks) throw new Error(`the exec plugin lacks ${lacks}. Add it.`);

  const extension = itemsOf(cluster.extensions).find(
    (each) => field(each, 'name') === 'client.authentication.k8s.io/exec',
  );
  const told = {
    ...mapFields(cluster, (value, key) => (/^(server|tls-|insecure|proxy|disable-)/.test(key) && value) || undefined),
    'certificate-authority-data': ca ? Buffer.from(ca).toString('base64') : null,
    config: field(extension, 'extension') ?? null,
  };
  return {
    apiVersion,
    command,
    interactiveMode,
    args: itemsOf(field(exec, 'args')).map(textOf),
    env: Object.fromEntries(variables),
    cluster: field(exec, 'provideClusterInfo') ? told : undefined,
  };
}

/** Node writes a header's text as Latin-1, so `José` has to be given as its UTF-8 bytes. */
const headerValues = (values: Maybe[]) => values.map((value) => Buffer.from(textOf(value)).toString('latin1'));

export function impersonationOf(user: JsonObject): Record<string, string[]> {
  const extra = fieldsOf(user['as-user-extra']).map(([key, values]): [string, Maybe[]] => [
    `impersonate-extra-${encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29')}`,
    itemsOf(values),
  ]);
  const headers: [string, Maybe[]][] = [
    ['impersonate-user', [user.as].filter(Boolean)],
    ['impersonate-uid', [user['as-uid']].filter(Boolean)],
    ['impersonate-group', itemsOf(user['as-groups'])],
    ...extra,
  ];
  const given = headers.filter(([, values]) => values.length > 0);
  if (given.length > 0 && !user.as)
    throw new Error('the user has as-groups, as-uid or as-user-extra without "as". Add it.');
  return Object.fromEntries(given.map(([name, values]) => [name, headerValues(values)]));
}
