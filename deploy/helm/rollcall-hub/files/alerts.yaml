# Written from the source by `npx vitest run test/deploy/copies.test.ts -u`.
# Alerts for a rollcall hub. Each has a section in docs/runbook.md, and is tested in alerts.test.yaml.
# Every replica exports the whole fleet's gauges, so they are taken with max or min, and counters with sum.
groups:
  - name: rollcall-hub
    rules:
      - alert: RollcallHubDown
        expr: absent(rollcall_hub_info)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No rollcall hub is running, so nobody notices a dead cluster.
          runbook: docs/runbook.md#rollcallhubdown
      - alert: RollcallHubDeaf
        expr: min by (job, namespace) (rollcall_deaf) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No replica of the hub can hear heartbeats.
          runbook: docs/runbook.md#rollcallhubdeaf
      - alert: RollcallHubAiling
        expr: max by (job, namespace) (rollcall_ailing) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The hub cannot reach Temporal or the API server, so verdicts wait.
          runbook: docs/runbook.md#rollcallhubailing
      - alert: RollcallWorkflowsStuck
        expr: max by (job, namespace) (rollcall_workflows_stuck) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Workflows that the hub cannot mend: {{ $value }}."
          runbook: docs/runbook.md#rollcallworkflowsstuck
      - alert: RollcallVerdictsMissing
        expr: max by (job, namespace) (rollcall_verdicts_missing) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Clusters that lack a verdict which is long due: {{ $value }}."
          runbook: docs/runbook.md#rollcallverdictsmissing
      - alert: RollcallReplicaStandsBy
        expr: sum by (job, namespace) (rollcall_standing_by) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Replicas that do no work, since their mode is not the hub's: {{ $value }}."
          runbook: docs/runbook.md#rollcallreplicastandsby
      - alert: RollcallLeaseBridgeDeaf
        # Only the active replica's watch counts, and a standby that hears does not take over for it.
        expr: max by (job, namespace) (rollcall_lease_bridge_hearing and rollcall_relay_active == 1) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The hub cannot hear stock agents' Leases.
          runbook: docs/runbook.md#rollcallleasebridgedeaf
      - alert: RollcallProbesDeaf
        expr: min by (job, namespace) (rollcall_probes_deaf_clusters) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'The hub cannot probe {{ $value }} clusters.'
          runbook: docs/runbook.md#rollcallprobesdeaf
      - alert: RollcallLeaseMirrorFailing
        expr: sum by (job, namespace) (rate(rollcall_lease_mirror_failures_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The hub cannot renew mirrored Leases.
          runbook: docs/runbook.md#rollcallleasemirrorfailing
      - alert: RollcallGuardRunningOut
        # It goes by the last value, so that it fires with every replica gone, unless one now runs without the guard.
        expr: >-
          time() > max by (job, namespace) (last_over_time(rollcall_guard_half_spent_timestamp_seconds[1d]))
          unless on (job, namespace) (rollcall_hub_info unless on (job, namespace, instance) rollcall_guard_in_force)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Half of the guard's time is gone. At its end, OCM drops every cluster that is not Available.
          runbook: docs/runbook.md#rollcallguardrunningout
      - alert: RollcallGuardNotInForce
        expr: min by (job, namespace) (rollcall_guard_in_force) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The guard is not in force, so OCM drops clusters by itself.
          runbook: docs/runbook.md#rollcallguardnotinforce
      - alert: RollcallRelayLagging
        expr: rollcall_relay_lag_seconds > 5
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Replica {{ $labels.instance }} is behind the beat store.
          runbook: docs/runbook.md#rollcallrelaylagging
      - alert: RollcallVerdictsLate
        expr: histogram_quantile(0.9, sum by (job, namespace, le) (rate(rollcall_verdict_lag_seconds_bucket[15m]))) > 10
        labels: { severity: warning }
        annotations:
          summary: Over a tenth of verdicts land more than 10 s after their deadline.
          runbook: docs/runbook.md#rollcallverdictslate
      - alert: RollcallSignalsFailing
        expr: sum by (job, namespace) (rate(rollcall_signal_failures_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Temporal keeps refusing the relay's signals.
          runbook: docs/runbook.md#rollcallsignalsfailing
      - alert: RollcallWritesFailing
        expr: sum by (job, namespace) (rate(rollcall_write_failures_total[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The hub keeps failing to check or write cluster objects.
          runbook: docs/runbook.md#rollcallwritesfailing
      - alert: RollcallDeliveriesFailing
        expr: sum by (job, namespace, sink) (rate(rollcall_delivery_failures_total[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Transitions are not reaching the {{ $labels.sink }} sink.
          runbook: docs/runbook.md#rollcalldeliveriesfailing
      - alert: RollcallCredentialExpiring
        expr: rollcall_credential_expiry_timestamp_seconds - time() < 7 * 86400
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.credential }} of {{ $labels.instance }} expires within a week, or has expired.
          runbook: docs/runbook.md#rollcallcredentialexpiring

  - name: rollcall-fleet
    rules:
      - alert: RollcallClustersNotReady
        expr: max by (job, namespace, state) (rollcall_clusters{state=~"silent|unhealthy"}) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: 'Clusters that are {{ $labels.state }}: {{ $value }}.'
          runbook: docs/runbook.md#rollcallclustersnotready
      - alert: RollcallClusterEvicted
        expr: sum by (job, namespace) (increase(rollcall_transitions_total{to="evicted"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A cluster was evicted in the last 10 minutes.
          runbook: docs/runbook.md#rollcallclusterevicted
      - alert: RollcallIncidentOpen
        expr: max by (job, namespace, incident) (rollcall_incident_clusters) > 0
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} clusters wait in incident {{ $labels.incident }}.'
          runbook: docs/runbook.md#rollcallincidentopen
      - alert: RollcallAgentDown
        expr: max by (job, namespace) (sum without (witness) (rollcall_clusters_still_answering)) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} clusters are not Ready but still answer. Their agents need mending.'
          runbook: docs/runbook.md#rollcallagentdown
      - alert: RollcallClusterInDoubt
        expr: max by (job, namespace, reason) (rollcall_clusters_in_doubt) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} clusters cannot be judged, for the reason {{ $labels.reason }}.'
          runbook: docs/runbook.md#rollcallclusterindoubt
      - alert: RollcallWitnessFails
        expr: max by (job, namespace) (rollcall_witnesses{state="fails"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The hub cannot ask the API server of {{ $value }} clusters that name one.
          runbook: docs/runbook.md#rollcallwitnessfails
      - alert: RollcallBraked
        expr: max by (job, namespace) (rollcall_braked) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: An incident covers the whole fleet, and its evictions wait for approval.
          runbook: docs/runbook.md#rollcallbraked
      - alert: RollcallGroupBraked
        expr: max by (job, namespace, group) (rollcall_group_braked) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: So much of {{ $labels.group }} is down that its evictions wait for approval.
          runbook: docs/runbook.md#rollcallgroupbraked
      - alert: RollcallOrphansBraked
        expr: max by (job, namespace) (rollcall_orphan_brake) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: So many clusters have orphans that the brake stops their deletion.
          runbook: docs/runbook.md#rollcallorphansbraked
      - alert: RollcallPausedForLong
        expr: min by (job, namespace) (rollcall_paused) == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: Evictions have been paused for two hours.
          runbook: docs/runbook.md#rollcallpausedforlong
      - alert: RollcallIdentityConflict
        expr: max by (job, namespace) (rate(rollcall_beats_refused_total{reason="identity_conflict"}[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A cluster beats under a name that is bound to another.
          runbook: docs/runbook.md#rollcallidentityconflict
      - alert: RollcallBeatsRefused
        expr: max by (job, namespace, reason) (rate(rollcall_beats_refused_total{reason!="identity_conflict"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Beats keep being refused as {{ $labels.reason }}.
          runbook: docs/runbook.md#rollcallbeatsrefused
      - alert: RollcallFlooding
        expr: max by (job, namespace, cluster, subject) (rollcall_flooding) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Sender {{ $labels.cluster }} floods the subject {{ $labels.subject }}.
          runbook: docs/runbook.md#rollcallflooding
      - alert: RollcallObjectsSkipped
        # Objects are mostly skipped as a replica starts, before its first scrape, which increase() would miss.
        expr: >-
          max by (job, namespace) (
            increase(rollcall_objects_skipped_total[1h]) > 0
            or (rollcall_objects_skipped_total > 0 unless rollcall_objects_skipped_total offset 1h)
          )
        labels: { severity: warning }
        annotations:
          summary: The hub skips a cluster object that it cannot read.
          runbook: docs/runbook.md#rollcallobjectsskipped
      - alert: RollcallDisagreement
        expr: max by (job, namespace, rollcall, stock) (rollcall_disagreements) > 0
        for: 10m
        labels: { severity: info }
        annotations:
          summary: rollcall says {{ $labels.rollcall }} where the stock controller says {{ $labels.stock }}.
          runbook: docs/runbook.md#rollcalldisagreement
