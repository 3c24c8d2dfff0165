import { appendFileSync } from 'node:fs';
import { fieldsOf, textOf } from '../json/value';
import { parseObject, toText } from '../json/text';

const LEVELS = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'OFF'];

/** Takes one line of a provider's stderr. */
export type ProviderLog = (binary: string, line: string) => void;

/** Logs as Terraform does for a provider that it has started. Undefined unless the user asks: the log holds Secrets. */
export function providerLog(env: NodeJS.ProcessEnv): ProviderLog | undefined {
  const wanted = (env.TF_LOG_PROVIDER || env.TF_LOG || 'OFF').toUpperCase();
  if (wanted === 'OFF') return undefined;
  const asJson = /^json$/i.test(env.TF_LOG || env.TF_LOG_CORE || '');
  return (binary, line) => {
    const entry = parseObject(Buffer.from(line)) ?? {
      '@message': line,
      '@level': /^\[([A-Z]+)\]/.exec(line)?.[1] ?? '',
    };
    const given = textOf(entry['@level']).toUpperCase();
    const level = LEVELS.includes(given) ? given : 'DEBUG';
    if (LEVELS.indexOf(level) < LEVELS.indexOf(wanted)) return;
    const time = textOf(entry['@timestamp']) || new Date().toISOString();
    const fields = fieldsOf(entry)
      .filter(([key]) => !/^@(level|message|timestamp)$/.test(key))
      .map(([key, value]) => ` ${key}=${typeof value === 'string' ? value : toText(value)}`);
    const text = asJson
      ? toText({ '@module': `provider.${binary}`, ...entry, '@level': level.toLowerCase(), '@timestamp': time })
      : `${time} ${`[${level}]`.padEnd(7)} provider.${binary}: ${textOf(entry['@message'])}${fields.length > 0 ? ':' : ''}${fields.join('')}`;
    write(env.TF_LOG_PATH, `${text}\n`);
  };
}

function write(path: string | undefined, text: string): void {
  try {
    if (path) return appendFileSync(path, text);
  } catch {
    // Terraform has said that it cannot open the file, and logs to stderr too.
  }
  process.stderr.write(text);
}
