import { field, fieldsOf, fingerprint, isAbsent, itemsOf, type Json, type Maybe } from '../json/value';
import { attributesIn, plainJson } from '../plugin/cty';
import type { Call, Request } from '../plugin/protocol';
import { TYPED_SECRETS } from './typed/secret/lossy';

/** What the bridge has seen that explains an "inconsistent final plan". Terraform's message does not tell. */
export class StalePlanClues {
  /** A Secret data source with `binary_data` was read only during the apply. The plan held its placeholders. */
  deferredPlaceholder = false;
  /** A manifest was planned as an update while it was unknown, and names another object. */
  renamedLate = false;
  /** The provider instances of Terraform's first walk, which validates. It has one for each block. */
  private readonly validating = new Set<object>();
  private configurations = 0;
  private readonly plans: { server: string; request: Request<'plan'> }[] = [];

  constructor(private readonly appliesSavedPlan: boolean) {}

  validated(instance: object): void {
    this.validating.add(instance);
  }

  configured(instance: object): void {
    this.validating.delete(instance);
    this.configurations++;
  }

  /** The plan configures each block once, and the apply does so again. */
  get applying(): boolean {
    return this.appliesSavedPlan || this.configurations > Math.max(1, this.validating.size);
  }

  observe(request: Request<Call>, server: string): void {
    if (request.$typeName === 'tfplugin.PlanRequest') this.plans.push({ server, request });
    if (request.$typeName !== 'tfplugin.ReadDataRequest' || !TYPED_SECRETS.includes(request.typeName)) return;
    const placeholders = fieldsOf(plainJson(attributesIn(request.config)?.binary_data));
    if (this.applying && placeholders.length > 0) this.deferredPlaceholder = true;
  }

  /** A resource of this type was planned twice, and a known argument had changed in between. */
  changedArguments(type: string): boolean {
    const first = new Map<string, Json>();
    return this.plans.some(({ server, request }) => {
      if (request.typeName !== type) return false;
      const config = plainJson(attributesIn(request.config));
      const object = `${server} ${identityOf(config)}`;
      if (!first.has(object)) first.set(object, config);
      return contradicts(first.get(object), config);
    });
  }
}

function identityOf(config: Json): string {
  const manifest = field(config, 'manifest');
  const metadata = field(manifest, 'metadata') ?? itemsOf(field(config, 'metadata'))[0];
  return fingerprint([
    field(manifest, 'kind') ?? null,
    field(metadata, 'namespace') ?? null,
    field(metadata, 'name') ?? null,
  ]);
}

/** What was unknown at first is null here, and contradicts nothing. */
function contradicts(first: Maybe, second: Maybe): boolean {
  if (isAbsent(first)) return false;
  if (typeof first !== 'object' || typeof second !== 'object' || second === null) return first !== second;
  const [before, after] = [Object.entries(first), new Map(Object.entries(second))];
  return before.length !== after.size || before.some(([key, value]) => contradicts(value, after.get(key)));
}
