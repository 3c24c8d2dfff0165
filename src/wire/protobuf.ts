import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

interface Field {
  readonly number: number;
  readonly wireType: WireType;
  /** As on the wire, without the tag. */
  readonly encoded: Uint8Array;
}

/** A protobuf message without its schema. Fields that are not touched keep their bytes. */
export class Message {
  constructor(private readonly fields: readonly Field[] = []) {}

  static decode(bytes: Uint8Array = new Uint8Array()): Message {
    const reader = new BinaryReader(bytes);
    const fields: Field[] = [];
    while (reader.pos < reader.len) {
      const [number, wireType] = reader.tag();
      fields.push({ number, wireType, encoded: reader.skip(wireType, number) });
    }
    return new Message(fields);
  }

  encode(): Uint8Array {
    const writer = new BinaryWriter();
    for (const { number, wireType, encoded } of this.fields) writer.tag(number, wireType).raw(encoded);
    return writer.finish();
  }

  bytes(number: number): Uint8Array | undefined {
    return this.readers(number).at(-1)?.bytes();
  }

  text(number: number): string {
    return this.readers(number).at(-1)?.string() ?? '';
  }

  integer(number: number): number {
    return this.readers(number).at(-1)?.uint32() ?? 0;
  }

  message(number: number): Message {
    return Message.decode(this.bytes(number));
  }

  messages(number: number): Message[] {
    return this.readers(number).map((reader) => Message.decode(reader.bytes()));
  }

  /** Replaces a field. Several values make it a repeated one, and none removes it. */
  with(number: number, ...values: (Message | Uint8Array | string | number | undefined)[]): Message {
    const added = values.flatMap((value): Field[] => {
      const writer = new BinaryWriter();
      if (value === undefined) return [];
      if (typeof value === 'number') writer.uint32(value);
      else if (typeof value === 'string') writer.string(value);
      else writer.bytes(value instanceof Message ? value.encode() : value);
      const wireType = typeof value === 'number' ? WireType.Varint : WireType.LengthDelimited;
      return [{ number, wireType, encoded: writer.finish() }];
    });
    return new Message([...this.fields.filter((field) => field.number !== number), ...added]);
  }

  private readers(number: number): BinaryReader[] {
    return this.fields.filter((field) => field.number === number).map(({ encoded }) => new BinaryReader(encoded));
  }
}
