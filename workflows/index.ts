export { cluster } from './cluster.js';
export { fleet } from './fleet.js';
export { orphans } from './orphans.js';
