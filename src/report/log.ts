import { LRUCache } from 'lru-cache';
import type { PathRule } from '../rewrite/intent/rules';
import type { Finding } from '../rewrite/view/finding';
import { acceptanceOf, asJson, explainLine, toEntry } from './describe';
import { Disclosure } from './disclosure';
import type { Reporter } from './report';
import { say } from './say';

/** The standalone proxy's log, on stderr: a line for each finding and each notice. It sees no marks, so it has no values. */
export class Log implements Reporter {
  private readonly recent = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });

  constructor(
    private readonly json: boolean,
    private readonly accept: readonly PathRule[] = [],
  ) {}

  notice(message: string): void {
    if (this.recent.has(message)) return;
    this.recent.set(message, true);
    this.write(message, { type: 'notice', message });
  }

  unchecked(message: string): void {
    this.notice(message);
  }

  findings(cluster: string, findings: readonly Finding[]): void {
    for (const entry of findings.map((each) =>
      toEntry(cluster, each, acceptanceOf(each, this.accept), Disclosure.NOTHING),
    )) {
      this.write(explainLine(entry), { type: 'finding', ...asJson(entry) });
    }
  }

  private write(text: string, fields: object): void {
    if (this.json) console.error('%s', JSON.stringify({ time: new Date().toISOString(), ...fields }));
    else say(text);
  }
}
