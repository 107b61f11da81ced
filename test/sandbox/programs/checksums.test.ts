import { expect, test } from 'vitest';
import { publishedDigest } from '../../../sandbox/programs/checksums.js';

const [ours, other] = ['ab'.repeat(32), 'cd'.repeat(32)];

test.each([
  ['a list', `${other}  a.tar.gz.sbom\n${ours}  a.tar.gz\n`],
  ['a digest alone', ours],
  ['binary mode', `${ours} *a.tar.gz`],
  ['a path', `${ours}  /out/a.tar.gz\n`],
  ['a BOM, CRLF and capitals', `\uFEFF${ours.toUpperCase()}  a.tar.gz\r\n${other}  b.tar.gz\r\n`],
])('reads %s', (_, text) => expect(publishedDigest(text, 'a.tar.gz')).toBe(ours));

test.each([
  ['nothing', ''],
  ['a web page', '<html>Sign in</html>'],
  ['another file', `${other}  not-a.tar.gz`],
  ['several digests with no names', `${ours}\n${other}`],
  ['half a digest', `${ours.slice(32)}  a.tar.gz`],
])('finds no digest in %s', (_, text) => expect(publishedDigest(text, 'a.tar.gz')).toBeUndefined());
