import { version as ofPackage } from '../../package.json';

export const TFK_VERSION: string = ofPackage;

// One constraint in Terraform's syntax, such as `>= 1.2` or `~> 1.2.0`.
const CONSTRAINT = /^\s*(~>|[<>!]=|[<>=])?\s*v?(\d+(?:\.\d+){0,2})(?:\+[\w.-]+)?\s*$/;

export const isConstraint = (text: string): boolean => CONSTRAINT.test(text);

const partsOf = (version: string) => version.split('.').map(Number);

/** A constraint or a version in any other form, such as a pre-release, counts as met. */
export function violates(version: string, constraint: string): boolean {
  const [, operator = '=', wanted] = CONSTRAINT.exec(constraint) ?? [];
  if (!wanted || !/^[\d.]+$/.test(version)) return false;
  const [have, want] = [partsOf(version), partsOf(wanted)];
  const order = have.map((part, index) => part - (want[index] ?? 0)).find(Boolean) ?? 0;
  if (operator === '~>') return order < 0 || want.slice(0, -1).some((part, index) => part !== have[index]);
  if (operator === '!=') return order === 0;
  return !operator.includes(order === 0 ? '=' : order < 0 ? '<' : '>');
}
