import type { ObjectRef } from '../identity/id';
import type { Note } from './note';
import { noteAbout, noteOf } from './notes';

// The words of the notes about objects that Terraform has not made.

export const secretValuesLeftOut = noteOf(
  'generated',
  ': its values are left out of the generated code',
  'They stay in the cluster, and the state holds them too. To manage them, add stringData from a sensitive variable.',
);

export const defaultsStay = noteOf(
  'generated',
  ": the generated code may hold the server's defaults",
  'Only dry runs tell a default. They take the right to patch the object, and tfk makes at most 500 for one.',
);

export const dataIsAbsent = noteOf(
  'absent',
  ' does not exist, so its data source is empty',
  'Check the name and the namespace. If this run creates it, give the data source a depends_on.',
);

export const fieldsLeftOut = (object: ObjectRef, managers: readonly string[]): Note =>
  noteAbout(
    object,
    'generated',
    `: the generated code leaves out what ${managers.join(' and ')} wrote`,
    'tfk takes those for controllers. If one is a script or a tool of yours, name it under people in .tfk.yaml, and generate again.',
  );
