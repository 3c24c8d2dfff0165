import { create } from '@bufbuild/protobuf';
import type { ObjectRef } from '../identity/id';
import { dynamicValue } from '../plugin/cty';
import type { Response } from '../plugin/protocol';
import { IdentitySchema, type Identity, type IdentitySchemas } from '../plugin/tfplugin_pb';

const IDENTITY = ['api_version', 'kind', 'name', 'namespace'];

/** What tfk has to know of a provider to answer in its place. */
export class OwnAnswers {
  /** What the provider has said of each typed resource's configuration. */
  readonly validations = new Map<string, Response<'validate'>>();
  private identity: 'none' | 'known' | 'other' = 'none';

  /** `areWanted`: the speed-ups are on, and the tests compare tfk's answers with those of this very version. */
  constructor(private readonly areWanted: boolean) {}

  get forSpeed(): boolean {
    return this.areWanted && this.possible;
  }

  /** A later provider may identify a manifest in a way that tfk has not been compared with. */
  get possible(): boolean {
    return this.identity !== 'other';
  }

  /** A Terraform that never asks for these ignores identities. */
  learn(schemas: IdentitySchemas): IdentitySchemas {
    const schema = schemas.entries.find(({ typeName }) => typeName === 'kubernetes_manifest')?.schema;
    const names = schema?.attributes.map(({ name }) => name);
    if (names) this.identity = names.toSorted().join() === IDENTITY.join() ? 'known' : 'other';
    return schemas;
  }

  identityOf({ apiVersion, kind, name, namespace }: ObjectRef): Identity | undefined {
    if (this.identity !== 'known') return undefined;
    return create(IdentitySchema, { data: dynamicValue({ api_version: apiVersion, kind, name, namespace }) });
  }
}
