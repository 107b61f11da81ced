export { tunedNats, tunedTemporal } from '../cli/embedded/tuning.js';
