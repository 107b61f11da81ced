/** Whether one `resourceVersion` is known to come before another. Only etcd's, which are numbers, can be ordered. */
export const isOlderVersion = (a: string, b: string): boolean =>
  /^\d+$/.test(a) && /^\d+$/.test(b) && BigInt(a) < BigInt(b);
