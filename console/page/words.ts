export const figure = (count: number): string => count.toLocaleString('en');

export const counted = (count: number, noun: string): string => `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text: string): string => capitalised(text) + (/[.?!]$/.test(text) ? '' : '.');

/** In UTC, as the commands, the Events and the logs have it. */
export const stamp = (ms: number): string => new Date(ms).toISOString().slice(0, 19).replace('T', ' ');
