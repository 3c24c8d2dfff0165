import { succeeded, type Reply } from '../cluster/api';
import type { JsonObject } from '../json/value';
import type { Intent } from '../rewrite/intent';
import { takeover, type Wanted } from '../rewrite/take';
import { readBeforeWrite } from './apply';
import { setManagedFields } from './managed-fields';
import type { Target } from './target';

const TRIES = 5;

/** The first request of a takeover. `live` is the object from which to build the apply that must follow. */
export async function takeFields(
  target: Target,
  intent: Intent,
  wanted: Wanted,
): Promise<{ live?: JsonObject; refused?: Reply }> {
  for (let tries = 1; ; tries++) {
    const { live, refused } = await readBeforeWrite(target);
    const taken = live && takeover(intent, live, wanted);
    if (!taken) return { live, refused };
    const reply = await setManagedFields(target, live, taken.managedFields);
    if (succeeded(reply)) return { live: taken.object };
    if (reply.status !== 409 || tries === TRIES) return { refused: reply };
  }
}
