/** Where the hub keeps its records of itself. */
export const ownerSubject = 'rollcall.v1.hub.owner';
export const standbySubject = 'rollcall.v1.hub.standby';
export const ownerWorkflowId = 'rollcall-owner';
