import { flagOf, OPTIONS, variableOf, type Option, type Options, type Values } from './options';

/** Splits a command line into tfk's own flags, which stand before the subcommand, and all the rest. */
export function splitArguments(args: readonly string[]): { own: string[]; rest: string[] } {
  const [own, rest]: [string[], string[]] = [[], []];
  const words = args.values();
  for (const word of words) {
    if (!word.startsWith('-')) return { own, rest: [...rest, word, ...words] };
    if (!word.startsWith('--') || word === '--version') rest.push(word);
    else {
      const option = (OPTIONS as Options)[word.slice(2)];
      own.push(word, ...(option?.value ? [words.next().value ?? ''] : []));
    }
  }
  return { own, rest };
}

/** A flag beats its variable, which beats the default. */
export async function parseOptions<T extends Options>(
  options: T,
  prefix: string,
  args: readonly string[],
  env = process.env,
): Promise<Values<T>> {
  // Most runs have no flag, and start sooner without yargs.
  const given = args.length > 0 ? await parseFlags(options, args) : {};
  const values = Object.entries(options).map(([name, option]) => {
    const flag = flagOf(name, option);
    const [negative, positive] = [variableOf(prefix, `--no-${name}`), variableOf(prefix, `--${name}`)];
    const all = [given[name]].flat();
    const value = option.list && all.length > 1 ? all.join() : all.at(-1);
    if (typeof value === 'boolean') return [name, value];
    if (typeof value === 'string') return [name, convert(value, option, flag)];
    if (env[positive]) return [name, convert(env[positive], option, positive)];
    const negation = option.type === 'boolean' && env[negative];
    return [name, negation ? !convert(negation, option, negative) : option.default];
  });
  return Object.fromEntries(values) as Values<T>;
}

async function parseFlags(options: Options, args: readonly string[]): Promise<Record<string, unknown>> {
  const { default: yargs } = await import('yargs/yargs');
  const types = Object.entries(options).map(([name, { type }]) => {
    return [name, { type: type === 'boolean' ? 'boolean' : 'string' }] as const;
  });
  // yargs reads `--strict=1` as false.
  const spelt = args.map((arg) => {
    const [, name = '', text = ''] = /^--([^=]+)=(.*)$/s.exec(arg) ?? [];
    const option = options[name];
    return option?.type === 'boolean' ? `--${name}=${convert(text, option, `--${name}`)}` : arg;
  });
  return yargs(spelt)
    .parserConfiguration({ 'camel-case-expansion': false, 'dot-notation': false })
    .options(Object.fromEntries(types))
    .detectLocale(false)
    .help(false)
    .version(false)
    .strict()
    .fail((message) => {
      const known = Object.entries(options).map(([name, option]) => flagOf(name, option));
      throw new Error(`${message}. The flags here are ${known.join(', ')}. See tfk --help.`);
    })
    .parseSync();
}

function convert(text: string, { type }: Option, name: string): boolean | string | number {
  if (type === 'string' && text !== '') return text;
  if (type === 'number' && /^\d{1,6}(\.\d+)?$/.test(text)) return Number(text);
  if (type === 'boolean' && /^(1|true|yes|on|0|false|no|off)$/i.test(text)) return /^(1|true|yes|on)$/i.test(text);
  const wanted = { string: 'a value', number: 'a number, such as 30', boolean: '1 or 0' }[type];
  throw new Error(`${name} needs ${wanted}, and got "${text}". See tfk --help.`);
}
