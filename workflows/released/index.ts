// The workflows of format 1, frozen with the rules that they ran. They are here only so that their histories replay
// and their runs cross over. Any change in this folder risks both.
export { cluster } from './cluster.js';
export { fleet } from './fleet.js';
export { orphans } from './orphans.js';

Error.stackTraceLimit = 0;
