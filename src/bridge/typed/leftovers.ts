import { toPointer, valueAt, type Path } from '../../json/path';
import { equal, field, fieldsOf, fingerprint, isAbsent } from '../../json/value';
import { attributeOf, plainJson, type Attributes } from '../../plugin/cty';
import { isHandedOver } from '../../rewrite/typed/attributes';
import { placeOf, undeclaredNestedBlocks } from '../../rewrite/typed/leftovers';
import { findingAt, type Finding } from '../../rewrite/view/finding';
import { ignoredBy } from '../../rewrite/walk/place';
import type { UpdateCall } from './call';
import { rehearseCreate } from './rehearse';
import { askWithout, liveAt } from './removals';
import { isSame, rawAt } from './values';

/** The nested blocks that the provider once wrote, and that left the configuration before tfk remembered it. */
export async function leftoversOf(config: Attributes, planned: Attributes, call: UpdateCall): Promise<Finding[]> {
  if (call.last?.isComplete || !call.seen || config.data_wo_revision || config.binary_data_wo_revision) return [];
  const values = plainJson(planned);
  // An imported Secret has all of its keys in `data`.
  const isBinary = fieldsOf(field(values, 'data')).every(([key]) => attributeOf(config.binary_data, key) !== null);
  const undeclared = undeclaredNestedBlocks(plainJson(config), values).filter(([name]) => name !== 'data' || !isBinary);
  const findings = undeclared.map(async (path) => {
    // What the server has by default for one object, it has for all of their type.
    const { defaultBlocks } = call.block.objects;
    const names = path.filter((step) => typeof step === 'string');
    const key = [call.request.typeName, ...names, fingerprint(valueAt(values, path))].join(' ');
    const earlier = defaultBlocks.get(key);
    if (earlier && (await earlier)) return [];
    const verdict = judgeBlock(path, planned, call);
    const isDefault = verdict.then((each) => each === 'default').catch(() => false);
    if (!earlier) defaultBlocks.set(key, isDefault);
    const result = await verdict;
    return typeof result === 'object' ? [result] : [];
  });
  return (await Promise.all(findings)).flat();
}

async function judgeBlock(path: Path, planned: Attributes, call: UpdateCall): Promise<Finding | 'default' | 'other'> {
  const found = await call.find();
  const place = found && placeOf(path, plainJson(planned), found.root);
  if (!place?.owners.terraformAlone || !found || ignoredBy(place) || isHandedOver(place)) return 'other';
  // Whoever creates an object owns its defaults too, and those come back.
  const live = liveAt(place, found);
  const answer = (await askWithout([place], found, call)).get(toPointer(place.steps));
  if (!answer || answer.isRefused || isAbsent(live)) return 'other';
  if (equal(answer.restored, live)) return 'default';
  // The provider's create gives an autoscaler an empty `behavior`, which the server fills.
  const created = await rehearseCreate(call.config, found, call).catch(() => undefined);
  if (created && isSame(rawAt(created, path), rawAt(planned, path))) return 'default';
  return findingAt(found.object, place, 'left-behind', undefined, live);
}
