import { createSecureContext } from 'node:tls';
import { setFlagsFromString } from 'node:v8';

/** Readies Node for the first request. Call it while Terraform starts, when tfk has nothing else to do. */
export function warmUp(): void {
  // Node 20 spends 30 ms on its own authorities before it takes a cluster's.
  createSecureContext();
  // V8 would soon spend 150 ms on optimising undici's HTTP parser, which few runs win back.
  setFlagsFromString('--wasm-tiering-budget=2000000000');
}
