import { idOf, refOf } from '../identity/id';
import { objectOfResource } from '../identity/resource';
import { fieldsOf, isAbsent, type Json, type Maybe } from '../json/value';
import { attributesIn, plainJson, type Attributes } from '../plugin/cty';
import { fills } from '../plugin/cty-repeat';
import type { Call, Request } from '../plugin/protocol';
import { TYPED_SECRETS } from './typed/secret/lossy';

/** What the bridge has seen that explains an "inconsistent final plan". Terraform's message does not tell. */
export class StalePlanClues {
  /** A Secret data source with `binary_data` was read only during the apply. The plan held its placeholders. */
  deferredPlaceholder = false;
  /** A manifest was planned as an update while it was unknown, and names another object. */
  renamedLate = false;
  private readonly configurations: Attributes[] = [];
  private readonly plans: { server: string; request: Request<'plan'> }[] = [];

  constructor(private planIsOver: boolean) {}

  /** Terraform configures a provider block once for the plan, and once more for the apply. */
  configured(settings: Attributes): void {
    this.planIsOver ||= this.configurations.some((earlier) => fills(earlier, settings));
    this.configurations.push(settings);
  }

  observe(request: Request<Call>, server: string): void {
    if (request.$typeName === 'tfplugin.PlanRequest') this.plans.push({ server, request });
    this.planIsOver ||= request.$typeName === 'tfplugin.ApplyRequest';
    if (request.$typeName !== 'tfplugin.ReadDataRequest' || !TYPED_SECRETS.includes(request.typeName)) return;
    const placeholders = fieldsOf(plainJson(attributesIn(request.config)?.binary_data));
    if (this.planIsOver && placeholders.length > 0) this.deferredPlaceholder = true;
  }

  /** A resource of this type was planned twice, and a known argument had changed in between. */
  changedArguments(type: string): boolean {
    const first = new Map<string, Json>();
    return this.plans.some(({ server, request }) => {
      if (request.typeName !== type) return false;
      const config = plainJson(attributesIn(request.config));
      const object = idOf(objectOfResource(type, config) ?? refOf(null), server);
      if (!first.has(object)) first.set(object, config);
      return contradicts(first.get(object), config);
    });
  }
}

/** What was unknown at first is null here, and contradicts nothing. */
function contradicts(first: Maybe, second: Maybe): boolean {
  if (isAbsent(first)) return false;
  if (typeof first !== 'object' || typeof second !== 'object' || second === null) return first !== second;
  const [before, after] = [Object.entries(first), new Map(Object.entries(second))];
  return before.length !== after.size || before.some(([key, value]) => contradicts(value, after.get(key)));
}
