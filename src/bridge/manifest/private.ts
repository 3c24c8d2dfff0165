import { isObject, itemsOf, textOf, type JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, encodedValue, plainJson, type Attributes } from '../../plugin/cty';

/** A plan's private data: the provider's own flag, and what tfk tells the apply. Only the flag reaches a state. */
export interface Private {
  readonly isImported?: boolean;
  /** tfk has made the plan, and makes its write. */
  readonly isOpen?: boolean;
  /** The fields to take, where the state's manifest could not be marked with them. */
  readonly taken?: JsonObject;
  /** `review/reviewed.ts` explains these two. */
  readonly writers?: readonly string[];
  readonly fails?: boolean;
}

export function privateData({ isImported = false, isOpen, taken, writers, fails }: Private): Uint8Array {
  const own = {
    ...(isOpen && { IsOpen: true }),
    ...(taken && { Taken: taken as Attributes }),
    ...(writers && { Writers: [...writers] }),
    ...(fails && { Fails: true }),
  };
  return dynamicValue({ IsImported: isImported, ...own }).msgpack;
}

export function privateIn(message: { private: Uint8Array }): Private {
  const data = attributesIn(encodedValue(message.private));
  const taken = [plainJson(data?.Taken)].find(isObject);
  const writers = data?.Writers ? itemsOf(plainJson(data.Writers)).map(textOf) : undefined;
  return {
    isImported: data?.IsImported === true,
    isOpen: data?.IsOpen === true,
    taken,
    writers,
    fails: data?.Fails === true,
  };
}

/** The provider refuses private data that holds more than its flag. */
export const forProvider = (message: { private: Uint8Array }): Uint8Array =>
  message.private.length > 0 ? privateData({ isImported: privateIn(message).isImported }) : message.private;
