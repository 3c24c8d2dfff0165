import { pathOf, type Send } from '../cluster/api';
import { saysAbsent } from '../cluster/refusal';
import { idAt, parseApiPath, type ApiPath } from '../identity/api-path';
import { idOf, type ObjectRef } from '../identity/id';
import { objectOfResource } from '../identity/resource';
import { PARTIAL } from '../identity/typed-kinds';
import type { Maybe } from '../json/value';
import { error, type Diagnostic } from '../plugin/diagnostics';
import type { Route } from '../proxy/route';
import { printable } from '../report/safe-text';

/** The provider's requests that did not reach their object. Its own answer does not tell: it takes any 404 for "gone". */
export class Misses {
  /** The paths whose last answer was a 404 that named no object. */
  private readonly unproven = new Set<string>();
  /** The id of each object whose last answer was that it does not exist. */
  private readonly absent = new Set<string | undefined>();
  /** How often the server has answered 401 or 403. */
  denials = 0;

  watching(route: Route): Route {
    const send: Send = async (request) => {
      const reply = await route.send(request);
      const path = pathOf(request);
      const isAbsent = saysAbsent(reply, parseApiPath(path).name);
      if (reply.status === 404 && !isAbsent) this.unproven.add(path);
      else this.unproven.delete(path);
      if (isAbsent) this.absent.add(idAt(path));
      else this.absent.delete(idAt(path));
      if (reply.status === 401 || reply.status === 403) this.denials++;
      return reply;
    };
    return { ...route, send };
  }

  wasAbsent(object: ObjectRef): boolean {
    return this.absent.has(idOf(object));
  }

  /** Whether the last answer about an object of this version and name proved nothing. */
  doubts({ apiVersion, name }: ObjectRef): boolean {
    const isAbout = (at: ApiPath) => at.name === name && at.apiVersion === apiVersion;
    return [...this.unproven].map(parseApiPath).some(isAbout);
  }

  /** A type's name does not say which version the provider asks for. */
  doubtsTyped(typeName: string, attributes: Maybe): boolean {
    const object = objectOfResource(typeName, attributes);
    if (!object || typeName in PARTIAL) return object !== undefined && this.doubts(object);
    return [...this.unproven].some((path) => idAt(path) === idOf(object));
  }
}

export const noProof = (summary: string, what: string): Diagnostic =>
  error(
    printable(summary),
    printable(
      `tfk: the cluster does not serve ${what} now, but the object may still exist, so it stays in the state. Check its definition and its API server. If it has gone for good, use terraform state rm.`,
    ),
  );
