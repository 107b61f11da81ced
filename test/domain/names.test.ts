import { expect, test } from 'vitest';
import { orphansWorkflowId } from '../../domain/orphans/names.js';
import { clusterOfWorkflow, clusterWorkflowId } from '../../domain/protocol/names.js';

test.each([1, 247, 248, 253])(
  "the workflow ids for a name of %i characters fit Temporal's column, and lead back to it",
  (length) => {
    const name = 'a'.repeat(length);
    const ids = [clusterWorkflowId(name), orphansWorkflowId(name)];
    expect(ids).toEqual(length < 248 ? [`cluster:${name}`, `orphans:${name}`] : [`c:${name}`, `o:${name}`]);
    expect(Math.max(...ids.map((id) => id.length))).toBeLessThanOrEqual(255);
    expect(ids.map(clusterOfWorkflow)).toEqual([name, undefined]);
  },
);
