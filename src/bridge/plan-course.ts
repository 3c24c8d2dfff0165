import { isDeepStrictEqual } from 'node:util';
import type { Request, Response } from '../plugin/protocol';
import { attributesIn, type Attributes } from '../plugin/cty';
import { filledFrom, fills } from '../plugin/cty-repeat';
import { isError } from '../plugin/diagnostics';
import { responseOf } from '../plugin/protocol';
import { isWriteOnly } from '../rewrite/typed/attributes';
import type { Needs } from './block';
import type { FirstPlan, ResourceKey } from './objects';

// Terraform plans each change twice. The first plan asks the cluster, and the second repeats the first.

export type Recording = Needs<'command' | 'objects' | 'provider'>;

/** What the record holds for this call. Each refresh is handed to one plan. */
export function beginPlan(key: ResourceKey, { objects, provider }: Recording) {
  const firstPlans = objects.firstPlans(key, provider);
  return { firstPlans, refreshed: objects.takeRefresh(key) };
}

/** Keeps a first plan for the second. A replacement's second plan is that of a create. */
export function keepPlan(key: ResourceKey, plan: Response<'plan'>, made: Partial<FirstPlan>, block: Recording): void {
  if (plan.requiresReplace.length > 0) return;
  block.objects.notePlan(key, { state: plan.state, private: plan.private, maker: block.provider, ...made });
}

/** For a plan that the apply need not repeat, such as a create's. A warning in its second plan would come too late. */
export function isFirstPlan(key: ResourceKey, block: Recording): boolean {
  const isFirst = !block.command.appliesSavedPlan && block.objects.firstPlans(key, block.provider).length === 0;
  if (isFirst) keepPlan(key, responseOf('plan'), {}, block);
  return isFirst;
}

/** The provider's plan of an update, corrected as far as that needs no dry run. */
export interface DraftedUpdate {
  /** The answer if nothing is tried or repeated. */
  readonly plan: Response<'plan'>;
  readonly fresh: Attributes;
  /** tfk has a hand in the plan, which may then differ from the first although no input has changed. */
  readonly isCorrected: boolean;
  /** The provider's replacement stands. */
  readonly replaces?: boolean;
  tryWrites(): Promise<Response<'plan'>>;
  empty(): Response<'plan'>;
  repeat(planned: Attributes, first: FirstPlan): Response<'plan'> | Promise<Response<'plan'>>;
}

export interface PlanFacts {
  readonly prior?: Attributes;
  readonly config?: Attributes;
  /** By the provider. Undefined if that has failed, or if Terraform will not apply the change. */
  readonly planned?: Attributes;
  readonly firstPlans: readonly FirstPlan[];
  readonly draft?: DraftedUpdate;
  readonly appliesSavedPlan: boolean;
}

/** What a typed resource and a release each supply. */
export interface Planner {
  readonly answer: Response<'plan'>;
  keyOf(prior: Attributes): ResourceKey;
  /** Tells apart the first plans of resources that have one key. */
  isOwn?(first: FirstPlan): boolean;
  draft(update: Required<Omit<PlanFacts, 'draft' | 'appliesSavedPlan'>>): DraftedUpdate | Promise<DraftedUpdate>;
  create?(planned: Attributes): Promise<Response<'plan'>>;
  delete?(prior: Attributes): Promise<Response<'plan'>>;
}

export type PlanDecision =
  | { readonly kind: 'provider' }
  | { readonly kind: 'create' | 'delete'; readonly resource: Attributes }
  | { readonly kind: 'first' | 'empty' | 'drafted'; readonly draft: DraftedUpdate }
  | { readonly kind: 'repeat'; readonly draft: DraftedUpdate; readonly planned: Attributes; readonly first: FirstPlan };

/** A write-only value may differ between the plan and the apply. */
const withoutWriteOnly = (config: Attributes): Attributes =>
  Object.fromEntries(Object.entries(config).filter(([name]) => !isWriteOnly(name)));

export function decidePlan({ prior, config, planned, firstPlans, draft, appliesSavedPlan }: PlanFacts): PlanDecision {
  if (prior && (!config || draft?.replaces)) return { kind: 'delete', resource: prior };
  if (!prior && planned) return { kind: 'create', resource: planned };
  if (!prior || !config || !draft) return { kind: 'provider' };
  if (draft.plan.diagnostics.some(isError)) return { kind: 'drafted', draft };
  const first = firstPlans.findLast(({ basis }) => {
    const firstConfig = typeof basis === 'object' ? attributesIn(basis) : undefined;
    return !firstConfig || fills(withoutWriteOnly(firstConfig), withoutWriteOnly(config));
  });
  if (!first) return { kind: appliesSavedPlan ? 'drafted' : 'first', draft };
  const promised = attributesIn(first.state) ?? prior;
  if (isDeepStrictEqual(promised, prior)) return { kind: 'empty', draft };
  // Any other difference comes from a changed input, which is Terraform's to refuse.
  if (!draft.isCorrected && !fills(promised, draft.fresh)) return { kind: 'provider' };
  return { kind: 'repeat', draft, planned: filledFrom(promised, draft.fresh) as Attributes, first };
}

export async function followCourse(
  request: Request<'plan'>,
  planner: Planner,
  block: Recording & Needs<'noteDecision'>,
) {
  const { answer } = planner;
  const { plansUpdates, appliesSavedPlan } = block.command;
  const [prior, config] = [attributesIn(request.prior), attributesIn(request.config)];
  const planned = plansUpdates && !answer.diagnostics.some(isError) ? attributesIn(answer.state) : undefined;
  const key = prior && planned && planner.keyOf(prior);
  const firstPlans = key ? beginPlan(key, block).firstPlans.filter((each) => planner.isOwn?.(each) ?? true) : [];
  const draft = prior && config && planned && (await planner.draft({ prior, config, planned, firstPlans }));

  const decision = decidePlan({ prior, config, planned, firstPlans, draft, appliesSavedPlan });
  block.noteDecision(decision);
  switch (decision.kind) {
    case 'provider':
      return answer;
    case 'create':
    case 'delete':
      return planner[decision.kind]?.(decision.resource) ?? answer;
    case 'drafted':
      return decision.draft.plan;
    case 'empty':
      return decision.draft.empty();
    case 'repeat':
      return decision.draft.repeat(decision.planned, decision.first);
    case 'first': {
      const plan = await decision.draft.tryWrites();
      if (key) keepPlan(key, plan, { basis: request.config }, block);
      return plan;
    }
  }
}
