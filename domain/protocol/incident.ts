import type { Mode } from '../liveness/policy.js';
import type { Membership } from '../liveness/standing.js';

/** The opening or the close of an incident, as its Event and its webhook tell it. */
export interface IncidentNotice {
  /** The same each time that it is told. */
  id: string;
  kind: 'opened' | 'closed';
  incident: string;
  rules: Membership['rule'][];
  /** Absent when it is of the whole fleet. */
  group?: string;
  size: number;
  /** The first of its clusters by name. The Event is on the very first. */
  clusters: { name: string; uid: string }[];
  message: string;
  atMs: number;
  mode: Mode;
}

/** The whole state of an incident's workflow. */
export interface IncidentState {
  version: 1;
  opened: IncidentNotice;
  told?: boolean;
}

export interface IncidentReport {
  /** Markdown for the workflow's page. */
  details: string;
  closed?: IncidentNotice;
}
