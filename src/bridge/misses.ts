import { pathOf, type Send } from '../cluster/api';
import { saysAbsent } from '../cluster/refusal';
import type { Maybe } from '../json/value';
import { error, type Diagnostic } from '../plugin/diagnostics';
import type { Route } from '../proxy/route';
import { printable } from '../report/safe-text';
import type { ObjectRef } from '../rewrite/intent';
import { PARTIAL, typedKey, typedKeyAt, typedRef } from '../rewrite/typed/key';

/** The provider's requests that did not reach their object. Its own answer does not tell: it takes any 404 for "gone". */
export class Misses {
  /** The paths whose last answer was a 404 that named no object. */
  private readonly unproven = new Set<string>();
  /** The `typedKey` of each object whose last answer was that it does not exist. */
  private readonly absent = new Set<string | undefined>();
  /** How often the server has answered 401 or 403. */
  denials = 0;

  watching(route: Route): Route {
    const send: Send = async (request) => {
      const reply = await route.send(request);
      const path = pathOf(request);
      const isAbsent = saysAbsent(reply, nameIn(path));
      if (reply.status === 404 && !isAbsent) this.unproven.add(path);
      else this.unproven.delete(path);
      if (isAbsent) this.absent.add(typedKeyAt(path));
      else this.absent.delete(typedKeyAt(path));
      if (reply.status === 401 || reply.status === 403) this.denials++;
      return reply;
    };
    return { ...route, send };
  }

  wasAbsent(object: ObjectRef): boolean {
    return this.absent.has(typedKey(object.kind, object));
  }

  doubtsManifest({ apiVersion, name }: ObjectRef): boolean {
    return [...this.unproven].some((path) => path.includes(`/${apiVersion}/`) && nameIn(path) === name);
  }

  doubtsTyped(typeName: string, attributes: Maybe): boolean {
    const object = typedRef(attributes);
    // `kubernetes_labels` and its kin may be about an object of any kind.
    const isAbout = (path: string) =>
      Object.hasOwn(PARTIAL, typeName) ? nameIn(path) === object.name : typedKeyAt(path) === typedKey(typeName, object);
    return [...this.unproven].some(isAbout);
  }
}

const nameIn = (path: string) => decodeURIComponent(path.slice(path.lastIndexOf('/') + 1));

export const noProof = (summary: string, what: string): Diagnostic =>
  error(
    printable(summary),
    printable(
      `tfk: the cluster does not serve ${what} now, but the object may still exist, so it stays in the state. Check its definition and its API server. If it has gone for good, use terraform state rm.`,
    ),
  );
