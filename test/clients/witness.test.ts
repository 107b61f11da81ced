import { describe, expect, test } from 'vitest';
import { askServer } from '../../clients/witness.js';
import { startLivez } from '../harness/livez.js';
import { certify } from '../security/pki.js';

describe.concurrent("a question to a cluster's API server", () => {
  test.for([
    [200, 'alive', '200'],
    [401, 'refused', '401'],
    [503, 'ill', '503'],
    [302, 'none', '302'],
    [0, 'none', 'none in 4s'],
  ] as const)(
    'with the status %i is %s, after one request for /livez',
    async ([status, says, detail], { onTestFinished }) => {
      const livez = Object.assign(await startLivez(), { status });
      onTestFinished(livez.stop);
      expect(await askServer(livez)).toEqual({ says, detail });
      expect(livez.requests.map(({ url }) => url)).toEqual(['/livez']);
    },
  );

  test("is not answered by a server with another CA's certificate, which never sees the token", async ({
    onTestFinished,
  }) => {
    const livez = await startLivez();
    onTestFinished(livez.stop);
    expect(await askServer({ url: livez.url, ca: certify('other').cert, token: 'secret' })).toMatchObject({
      says: 'none',
    });
    expect(livez.requests).toEqual([]);
  });

  test('takes an intermediate as the CA, and a name as the host', async ({ onTestFinished }) => {
    const livez = await startLivez({
      authority: certify('middle', certify('root'), { authority: true }),
      host: 'localhost',
    });
    onTestFinished(livez.stop);
    expect(await askServer(livez)).toMatchObject({ says: 'alive' });
  });

  test('is not asked with credentials that cannot be used, and does not repeat them', async ({ onTestFinished }) => {
    const livez = await startLivez();
    onTestFinished(livez.stop);
    for (const bad of [{ token: 'two\nlines' }, { cert: 'not PEM', key: 'not PEM' }])
      expect(await askServer({ ...livez, ...bad })).toEqual({
        says: 'unasked',
        detail: 'its credentials cannot be used',
      });
  });
});
