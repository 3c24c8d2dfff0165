import { create, fromBinary, toBinary, type MessageInitShape, type MessageShape } from '@bufbuild/protobuf';
import { frame, GrpcFailure, unframe, type Answer } from './grpc';
import * as pb from './tfplugin_pb';

/** The calls that tfk opens, with their method's name in protocol 5, and in 6 where that differs. */
const CALLS = {
  schemas: [pb.EmptySchema, pb.SchemasSchema, 'GetSchema', 'GetProviderSchema'],
  identitySchemas: [pb.EmptySchema, pb.IdentitySchemasSchema, 'GetResourceIdentitySchemas'],
  validateBlock: [pb.ValidateBlockRequestSchema, pb.EmptySchema, 'PrepareProviderConfig', 'ValidateProviderConfig'],
  configure: [pb.ConfigureRequestSchema, pb.DiagnosedSchema, 'Configure', 'ConfigureProvider'],
  stop: [pb.EmptySchema, pb.EmptySchema, 'Stop', 'StopProvider'],
  validate: [pb.ValidateRequestSchema, pb.DiagnosedSchema, 'ValidateResourceTypeConfig', 'ValidateResourceConfig'],
  upgrade: [pb.UpgradeRequestSchema, pb.UpgradeResponseSchema, 'UpgradeResourceState'],
  move: [pb.MoveRequestSchema, pb.MoveResponseSchema, 'MoveResourceState'],
  read: [pb.ReadRequestSchema, pb.ReadResponseSchema, 'ReadResource'],
  plan: [pb.PlanRequestSchema, pb.PlanResponseSchema, 'PlanResourceChange'],
  apply: [pb.ApplyRequestSchema, pb.ApplyResponseSchema, 'ApplyResourceChange'],
  readData: [pb.ReadDataRequestSchema, pb.ReadDataResponseSchema, 'ReadDataSource'],
} as const;

export type Call = keyof typeof CALLS;
export type Request<C extends Call> = MessageShape<(typeof CALLS)[C][0]>;
export type Response<C extends Call> = MessageShape<(typeof CALLS)[C][1]>;

/** Sends a framed message to a gRPC path. */
export type Transport = (path: string, body: Buffer) => Promise<Answer>;

const BY_METHOD = new Map<string, Call>(
  Object.entries(CALLS).flatMap(([call, [, , ...methods]]) => methods.map((method) => [method, call as Call] as const)),
);

export const callAt = (path: string): Call | undefined => BY_METHOD.get(path.slice(path.lastIndexOf('/') + 1));

export const requestIn = <C extends Call>(call: C, body: Buffer): Request<C> =>
  fromBinary(CALLS[call][0], unframe(body)) as Request<C>;

export const requestOf = <C extends Call>(call: C, fields: MessageInitShape<(typeof CALLS)[C][0]>): Request<C> =>
  create(CALLS[call][0], fields as never) as Request<C>;

export const responseOf = <C extends Call>(call: C, fields?: MessageInitShape<(typeof CALLS)[C][1]>): Response<C> =>
  create(CALLS[call][1], fields as never) as Response<C>;

export const answerWith = <C extends Call>(call: C, response: Response<C>): Answer => ({
  status: '0',
  body: frame(toBinary(CALLS[call][1], response as never)),
});

export const attributePath = (attribute: string): pb.AttributePath =>
  create(pb.AttributePathSchema, { steps: [{ attribute }] });

/** Calls a provider by name. Throws a `GrpcFailure` for any status but OK. */
export class Client {
  constructor(
    private readonly version: number,
    readonly transport: Transport,
  ) {}

  async call<C extends Call>(call: C, request: Request<C>): Promise<Response<C>> {
    const [requestSchema, responseSchema, method, renamed = method] = CALLS[call];
    const path = `/tfplugin${this.version}.Provider/${this.version === 5 ? method : renamed}`;
    const answer = await this.transport(path, frame(toBinary(requestSchema, request as never)));
    if (answer.status !== '0') throw new GrpcFailure(answer);
    return fromBinary(responseSchema, unframe(answer.body)) as Response<C>;
  }
}
