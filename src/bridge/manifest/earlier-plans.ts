import { createHash } from 'node:crypto';
import type { Request, Response } from '../../plugin/protocol';
import { keyOfObject, type ObjectRef } from '../../rewrite/intent';

const digestOf = ({ prior, config }: Request<'plan'>) =>
  createHash('sha256')
    .update(prior?.msgpack ?? '')
    .update(config?.msgpack ?? '')
    .digest('base64');

/** Terraform plans each change again during the apply, and the second plan may only fill in what the first left unknown. */
export class EarlierPlans {
  private readonly kinds = new Map<string, 'open' | 'known'>();
  private readonly answers = new Map<string, Response<'plan'>>();

  of(object: ObjectRef): 'open' | 'known' | undefined {
    return this.kinds.get(keyOfObject(object));
  }

  /** The same object may be planned for two clusters. A known plan binds, and an open one does not. */
  record(object: ObjectRef, kind: 'open' | 'known'): void {
    if (this.of(object) !== 'known') this.kinds.set(keyOfObject(object), kind);
  }

  /** If a chart upgrades the definition in between, the provider gives the same manifest another type. */
  keep(server: string, request: Request<'plan'>, response: Response<'plan'>): void {
    this.answers.set(server + digestOf(request), response);
  }

  answerTo(server: string, request: Request<'plan'>): Response<'plan'> | undefined {
    return this.answers.size > 0 ? this.answers.get(server + digestOf(request)) : undefined;
  }
}
