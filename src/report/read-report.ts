import { Ajv } from 'ajv';
import schema from '../../schemas/report.schema.json';
import type { Fact } from '../errors';
import { parseObject } from '../json/text';
import type { FindingCode } from '../rewrite/view/finding';
import { classOfFinding, classOfNote } from './classes';
import type { Entry } from './describe';
import type { Note } from './note';
import type { NoteCode } from './note-code';
import type { Results } from './report';
import { NOTHING_FOUND, VERSION } from './report-file';

/** What the schema vouches for. */
interface Stored extends Partial<Omit<Results, 'findings' | 'notes'>> {
  readonly command: string;
  readonly exitCode: number;
  readonly findings: readonly (Entry & { rule: FindingCode })[];
  readonly notes?: readonly (Note & { rule: NoteCode })[];
}

let ajv: Ajv | undefined;

/** A report of an earlier tfk has no folder, and gets this `name`. */
export function resultsIn(text: string, name: string): Fact<Results> {
  const report: unknown = parseObject(Buffer.from(text));
  if (!report) return { cause: 'it is damaged, or no JSON' };
  const { version } = report as { version?: unknown };
  if (typeof version === 'number' && version > VERSION) return { cause: 'a later tfk has written it. Upgrade tfk' };
  const isValid = (ajv ??= new Ajv()).compile<Stored>(schema);
  if (!isValid(report))
    return { cause: `it is no report of tfk's: ${ajv.errorsText(isValid.errors, { dataVar: 'report' })}` };
  const findings = report.findings.map((each) => ({
    ...each,
    code: each.rule,
    rulePath: each.rulePath ?? each.path,
    class: each.class ?? classOfFinding(each.rule),
  }));
  const notes = (report.notes ?? []).map((each) => ({
    ...each,
    code: each.rule,
    class: each.class ?? classOfNote(each.rule),
  }));
  return { value: { ...NOTHING_FOUND, folder: name, workspace: 'default', ...report, findings, notes } };
}
