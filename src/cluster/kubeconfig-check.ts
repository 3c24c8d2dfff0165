import { field, fieldsOf, isAbsent, isObject, itemsOf, textOf, type JsonObject, type Maybe } from '../json/value';

/** A Go type, as far as a kubeconfig needs. `*` stands for every key of a map. */
type Expected = 'text' | 'base64' | 'true or false' | [Expected] | { readonly [key: string]: Expected };

const texts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, 'text' as const]));

const ENTRIES: Record<string, Expected> = {
  cluster: {
    ...texts('server', 'tls-server-name', 'certificate-authority', 'proxy-url'),
    'certificate-authority-data': 'base64',
    'insecure-skip-tls-verify': 'true or false',
    'disable-compression': 'true or false',
  },
  user: {
    ...texts('client-certificate', 'client-key', 'token', 'tokenFile', 'as', 'as-uid', 'username', 'password'),
    'client-certificate-data': 'base64',
    'client-key-data': 'base64',
    'as-groups': ['text'],
    'as-user-extra': { '*': ['text'] },
    exec: {
      ...texts('command', 'apiVersion', 'installHint', 'interactiveMode'),
      args: ['text'],
      env: [texts('name', 'value')],
      provideClusterInfo: 'true or false',
    },
  },
  context: texts('cluster', 'user', 'namespace'),
};

const FILE: Expected = {
  ...texts('apiVersion', 'kind', 'current-context'),
  preferences: {},
  ...Object.fromEntries(
    Object.entries(ENTRIES).map(([name, entry]) => [`${name}s`, [{ name: 'text', [name]: entry }]]),
  ),
};

const isBase64 = (text: string) => /^[A-Za-z\d+/]*={0,2}$/.test(text) && text.length % 4 === 0;

function mismatch(value: Maybe, expected: Expected, path: string): string | undefined {
  if (isAbsent(value)) return undefined;
  if (expected === 'text') return typeof value === 'string' ? undefined : `${path} is not text`;
  if (expected === 'true or false') return typeof value === 'boolean' ? undefined : `${path} is not ${expected}`;
  if (expected === 'base64')
    return typeof value === 'string' && isBase64(value.replace(/[\r\n]/g, '')) ? undefined : `${path} is not base64`;
  if (Array.isArray(expected)) {
    if (!Array.isArray(value)) return `${path} is not a list`;
    return value.map((item, index) => mismatch(item, expected[0], `${path}/${index}`)).find(Boolean);
  }
  if (!isObject(value)) return `${path} is not a map`;
  const problems = fieldsOf(value).map(([key, each]) => {
    const type = Object.hasOwn(expected, key) ? expected[key] : expected['*'];
    return type && mismatch(each, type, `${path}/${key}`);
  });
  return problems.find(Boolean);
}

/** Why client-go refuses to load this file. Were tfk to read it anyway, it might pick a user that the provider never would. */
export function whyRefused(content: JsonObject): string | undefined {
  if ((content.kind || 'Config') !== 'Config') return 'its kind is not Config';
  if ((content.apiVersion || 'v1') !== 'v1') return 'its apiVersion is not v1';
  const twins = Object.keys(ENTRIES).flatMap((section) => {
    const seen = new Set<string>();
    const names = itemsOf(content[`${section}s`]).map((entry) => textOf(field(entry, 'name')));
    return names
      .filter((name) => seen.size === seen.add(name).size)
      .map((name) => `two ${section}s are named "${name}"`);
  });
  return mismatch(content, FILE, '') ?? twins[0];
}
