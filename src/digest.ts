import { createHash } from 'node:crypto';
import { fingerprint, type Json } from './json/value';

/** The same for equal values, whatever the order of their keys. */
export const digest = (json: Json): string => createHash('sha256').update(fingerprint(json)).digest('base64');
