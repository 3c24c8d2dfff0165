import { createHash } from 'node:crypto';
import { fingerprint, type Json } from './json/value';

/** Equal values have the same digest, whatever the order of their keys. */
export const digest = (json: Json): string => createHash('sha256').update(fingerprint(json)).digest('base64');
