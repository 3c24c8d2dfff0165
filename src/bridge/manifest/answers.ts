import type { ObjectRef } from '../../rewrite/intent';
import { Message } from '../../wire/protobuf';
import { withAttributes } from '../../plugin/cty';

const IDENTITY = ['api_version', 'kind', 'name', 'namespace'];

/** What tfk has to know of a provider to answer in its place. */
export class OwnAnswers {
  private identity: 'none' | 'known' | 'other' = 'none';

  constructor(private readonly version: string) {}

  /** Later majors may behave in ways that tfk has not been compared with. */
  get possible(): boolean {
    return /^[23]\./.test(this.version) && this.identity !== 'other';
  }

  /** From the answer to `GetResourceIdentitySchemas`. A Terraform that never asks ignores identities. */
  learnIdentities(schemas: Message): void {
    const schema = schemas.messages(1).find((entry) => entry.text(1) === 'kubernetes_manifest');
    const names = schema
      ?.message(2)
      .messages(2)
      .map((attribute) => attribute.text(1));
    if (names) this.identity = names.toSorted().join() === IDENTITY.join() ? 'known' : 'other';
  }

  withIdentity(answer: Message, field: number, { apiVersion, kind, name, namespace }: ObjectRef): Message {
    if (this.identity !== 'known') return answer;
    return answer.with(field, withAttributes(new Message(), 1, { api_version: apiVersion, kind, name, namespace }));
  }
}
