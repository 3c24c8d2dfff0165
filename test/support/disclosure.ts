import { fromPointer } from '../../src/json/path';
import { Disclosure } from '../../src/report/disclosure';
import { provenanceOf, Sensitivity } from '../../src/report/evidence';

const pathOf = (pointer: string) => fromPointer(pointer).map((step) => (/^\d+$/.test(step) ? Number(step) : step));

/** What may be printed about a resource whose state has these attributes, with marks at these pointers. */
export function disclosureFor(type: string, attributes: any, marks: string[] = [], more: any = {}) {
  const { config = attributes, chart = [], others = [], isReadable = true } = more;
  const versions = [{ type, attributes, sensitive: marks.map(pathOf) }, ...others];
  const provenance = provenanceOf(type, () => config);
  provenance.charts.push(() => chart);
  return new Disclosure(new Sensitivity(isReadable ? versions : undefined).evidenceOn(provenance, undefined));
}

/** Each word of these texts is public, and nothing is marked. */
export const publicWords = (...unmarked: string[]) =>
  new Disclosure({ unmarked, marked: [], markedKeys: [], configured: [] });
