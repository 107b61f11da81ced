export { cluster } from './cluster.js';
export { fleet } from './fleet.js';
