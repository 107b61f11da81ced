/** Temporal's tools can write payloads decoded, for people. The replayer needs them as the server holds them. */

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** The HTTP API's shorthand writes an empty list as null. rollcall writes no null, but the SDK's marker of a look has some. */
function withEmptyLists(payload: unknown): unknown {
  if (!isObject(payload) || 'activity_type' in payload) return payload;
  return JSON.parse(JSON.stringify(payload), (_key, value: unknown) => value ?? []);
}

function encoded(payload: unknown): unknown {
  const metadata = isObject(payload) && isObject(payload.metadata) ? payload.metadata : {};
  if (typeof metadata.encoding !== 'string' || !isObject(payload))
    return encoded({ metadata: { encoding: 'json/plain' }, data: withEmptyLists(payload) });
  // An encoding's name has a slash, and the base64 of those in use has none.
  if (!metadata.encoding.includes('/')) return payload;
  return {
    metadata: Object.fromEntries(Object.entries(metadata).map(([key, value]) => [key, base64(String(value))])),
    data: metadata.encoding === 'binary/null' ? undefined : base64(JSON.stringify(payload.data ?? null)),
  };
}

const mapValues = (object: object, change: (value: unknown, key: string) => unknown): object =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

const encodedList = (list: unknown): unknown =>
  Array.isArray(list) ? { payloads: list.map(encoded) } : withEncodedPayloads(list);

/** An event in JSON, with each payload in its encoded form. */
export function withEncodedPayloads(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withEncodedPayloads);
  if (!isObject(value)) return value;
  return mapValues(value, (inner, key) => {
    if (!isObject(inner)) return key === 'summary' && inner !== null ? encoded(inner) : inner;
    if (key === 'payloads' && Array.isArray(inner)) return inner.map(encoded);
    if (key === 'input' || key === 'result') return encodedList(inner);
    if (key === 'details' && 'markerName' in value) return mapValues(inner, encodedList);
    if (key === 'indexedFields' || key === 'fields') return mapValues(inner, encoded);
    return key === 'summary' ? encoded(inner) : withEncodedPayloads(inner);
  });
}
