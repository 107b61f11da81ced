export { cluster } from './cluster/workflow.js';
export { fleet } from './fleet/workflow.js';
export { incident } from './incident/workflow.js';
export { orphans } from './orphans/workflow.js';
export { owner } from './owner.js';

// The SDK takes a stack trace at each promise that a workflow makes, which is a third of the cost of running one.
Error.stackTraceLimit = 0;
