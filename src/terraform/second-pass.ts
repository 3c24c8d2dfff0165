import type { LoggedErrors } from './error-log';
import { appliesSavedPlan, type Invocation } from './invocation';

export interface Clues {
  readonly deferredPlaceholder: boolean;
  readonly renamedLate?: boolean;
  changedArguments(resourceType: string): boolean;
}

export interface FailedPass {
  readonly invocation: Invocation;
  readonly logged: LoggedErrors;
  readonly clues: Clues;
  readonly interrupted: boolean;
  readonly stateUnsaved: boolean;
  /** Why the settings allow no further pass. */
  readonly veto?: string;
}

const INCONSISTENT_PLAN = 'Provider produced inconsistent final plan';
const FUNCTION_ERROR = 'Error in function call';

/** In the error of a write that freed its slot. */
export const GAVE_WAY = 'not written in this pass, to let Terraform start what it waits for';

const STARVED = {
  cause: 'resources that wait for a definition or a namespace had taken all of -parallelism',
  fix: 'give them a depends_on',
};
const RENAMED = {
  cause: 'a manifest that was unknown in the plan names another object, which takes a replacement',
  fix: 'keep unknown values out of the template that holds its kind and name',
};
const FILE = {
  cause: 'an input, such as a file read with file(), changed between the plan and the apply',
  fix: 'read the file with a local_file data source that depends_on what writes it',
};
const PLACEHOLDER = {
  cause:
    'a Secret data source was read only during the apply, and the plan took its binary_data placeholder for the value',
  fix: 'use base64encode() on its data attribute in place of binary_data',
};

/** Whether only a new plan cures this failure, and what to tell the user. Undefined if tfk does not know the errors. */
export function judgeFailure(pass: FailedPass): { again: boolean; message: string } | undefined {
  const { invocation, logged, clues } = pass;
  const saved = appliesSavedPlan(invocation);
  const functionErrors = logged.errors.filter(({ summary }) => summary === FUNCTION_ERROR).length;
  const causes = logged.errors.map(({ address, summary }) => {
    if (summary === FUNCTION_ERROR) return logged.changedFiles > 0 ? FILE : undefined;
    if (summary.includes(GAVE_WAY)) return STARVED;
    if (summary !== INCONSISTENT_PLAN) return undefined;
    if (clues.renamedLate && address.split('.').at(-2) === 'kubernetes_manifest') return RENAMED;
    if (clues.deferredPlaceholder) return PLACEHOLDER;
    if (clues.changedArguments(address.split('.').at(-2) ?? '')) return FILE;
    // The bridge did not see a saved plan being made, so it has no clue either way.
    return saved ? { ...FILE, cause: `the likely cause is that ${FILE.cause}` } : undefined;
  });
  const known = causes.find(Boolean);
  if (!known) return undefined;

  const obstacles: [boolean, string | undefined][] = [
    [saved, 'a saved plan is what was reviewed'],
    [invocation.flags.has('replace'), '-replace would replace a second time'],
    [pass.interrupted, 'the run was interrupted'],
    [pass.stateUnsaved, 'the state could not be saved'],
    [causes.includes(undefined) || functionErrors > logged.changedFiles, 'there was another error too'],
    [pass.veto !== undefined, pass.veto],
  ];
  const obstacle = obstacles.find(([applies]) => applies)?.[1];
  const lasting = `To end this for good, ${known.fix}.`;
  return obstacle
    ? {
        again: false,
        message: `${known.cause}. A new plan cures that, but tfk makes none, because ${obstacle}. Plan and apply again. ${lasting}`,
      }
    : {
        again: true,
        message: `${known.cause}. Only a new plan cures that, so tfk plans and applies once more. ${lasting}`,
      };
}
