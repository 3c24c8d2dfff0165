// Only this part of forge is bundled. Its types are published under the package's root.
declare module 'node-forge/lib/asn1.js' {
  import type { asn1 } from 'node-forge';

  const module: typeof asn1 & { dateToUtcTime(date: Date): string };
  export default module;
}
