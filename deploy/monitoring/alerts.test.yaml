# promtool test rules alerts.test.yaml
# Each alert is shown to stay quiet on a near miss, and then to fire.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: one replica is enough, and none is not
    interval: 1m
    input_series:
      - series: rollcall_hub_info{job="hub", instance="a"}
        values: 1x2 stale
      - series: rollcall_hub_info{job="hub", instance="b"}
        values: 1x9 stale
    alert_rule_test:
      - { alertname: RollcallHubDown, eval_time: 9m }
      - { alertname: RollcallHubDown, eval_time: 11m }
      - alertname: RollcallHubDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No rollcall hub is running, so nobody notices a dead cluster.
              runbook: docs/runbook.md#rollcallhubdown

  - name: the hub is deaf only when every replica is
    interval: 1m
    input_series:
      - series: rollcall_deaf{job="hub", instance="a"}
        values: 1x15
      - series: rollcall_deaf{job="hub", instance="b"}
        values: 0x9 1x5
    alert_rule_test:
      - { alertname: RollcallHubDeaf, eval_time: 9m }
      - alertname: RollcallHubDeaf
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: No replica of the hub can hear heartbeats.
              runbook: docs/runbook.md#rollcallhubdeaf

  - name: a short outage of Temporal is no alert
    interval: 1m
    input_series:
      - series: rollcall_ailing{job="hub", instance="a"}
        values: 0 1 1 0 0 1x5
    alert_rule_test:
      - { alertname: RollcallHubAiling, eval_time: 2m }
      - alertname: RollcallHubAiling
        eval_time: 8m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: The hub cannot reach Temporal or the API server, so verdicts wait.
              runbook: docs/runbook.md#rollcallhubailing

  - name: a workflow that is soon mended is no alert
    interval: 1m
    input_series:
      - series: rollcall_workflows_stuck{job="hub", instance="a"}
        values: 0 1 1 0 0 2x10
    alert_rule_test:
      - { alertname: RollcallWorkflowsStuck, eval_time: 7m }
      - alertname: RollcallWorkflowsStuck
        eval_time: 11m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: "Workflows that the hub cannot mend: 2."
              runbook: docs/runbook.md#rollcallworkflowsstuck

  - name: a backlog that clears is no alert
    interval: 1m
    input_series:
      - series: rollcall_verdicts_missing{job="hub", instance="a"}
        values: 0 9 9 0 0 2x10
    alert_rule_test:
      - { alertname: RollcallVerdictsMissing, eval_time: 7m }
      - alertname: RollcallVerdictsMissing
        eval_time: 11m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: "Clusters that lack a verdict which is long due: 2."
              runbook: docs/runbook.md#rollcallverdictsmissing

  - name: a rolling change of mode is no alert
    interval: 1m
    input_series:
      - series: rollcall_standing_by{job="hub", instance="a"}
        values: 0 1 1 0 0 2x10
    alert_rule_test:
      - { alertname: RollcallReplicaStandsBy, eval_time: 7m }
      - alertname: RollcallReplicaStandsBy
        eval_time: 11m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: "Replicas that do no work, since their mode is not the hub's: 2."
              runbook: docs/runbook.md#rollcallreplicastandsby

  - name: the bridge is deaf when the active replica's is, whatever a standby hears
    interval: 1m
    input_series:
      - series: rollcall_lease_bridge_hearing{job="hub", instance="a"}
        values: 0x9 1x5
      - series: rollcall_relay_active{job="hub", instance="a"}
        values: 0x15
      - series: rollcall_lease_bridge_hearing{job="hub", instance="b"}
        values: 1x9 0x5
      - series: rollcall_relay_active{job="hub", instance="b"}
        values: 1x15
    alert_rule_test:
      - { alertname: RollcallLeaseBridgeDeaf, eval_time: 9m }
      - alertname: RollcallLeaseBridgeDeaf
        eval_time: 13m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: The hub cannot hear stock agents' Leases.
              runbook: docs/runbook.md#rollcallleasebridgedeaf

  - name: clusters that no replica can probe
    interval: 1m
    input_series:
      - series: rollcall_probes_deaf_clusters{job="hub", instance="a"}
        values: 1 0 0 3x10
    alert_rule_test:
      - { alertname: RollcallProbesDeaf, eval_time: 2m }
      - alertname: RollcallProbesDeaf
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: The hub cannot probe 3 clusters.
              runbook: docs/runbook.md#rollcallprobesdeaf

  - name: one failed renewal is no alert
    interval: 1m
    input_series:
      - series: rollcall_lease_mirror_failures_total{job="hub", instance="a"}
        values: 0 0 3x8 4+5x15
    alert_rule_test:
      - { alertname: RollcallLeaseMirrorFailing, eval_time: 3m }
      - { alertname: RollcallLeaseMirrorFailing, eval_time: 8m }
      - alertname: RollcallLeaseMirrorFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: The hub cannot renew mirrored Leases.
              runbook: docs/runbook.md#rollcallleasemirrorfailing

  - name: the guard's alert outlives the hub, but not a hub that has given the guard up
    interval: 1m
    input_series:
      - series: rollcall_guard_half_spent_timestamp_seconds{job="hub", instance="a"}
        values: 900+60x5 stale
      - series: rollcall_hub_info{job="hub", instance="b"}
        values: _x30 1x5
    alert_rule_test:
      - { alertname: RollcallGuardRunningOut, eval_time: 19m }
      - alertname: RollcallGuardRunningOut
        eval_time: 23m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: Half of the guard's time is gone. At its end, OCM drops every cluster that is not Available.
              runbook: docs/runbook.md#rollcallguardrunningout
      - { alertname: RollcallGuardRunningOut, eval_time: 32m }

  - name: a guard whose policy has been deleted
    interval: 1m
    input_series:
      - series: rollcall_guard_in_force{job="hub", instance="a"}
        values: 1 1 0x5
    alert_rule_test:
      - { alertname: RollcallGuardNotInForce, eval_time: 3m }
      - alertname: RollcallGuardNotInForce
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: The guard is not in force, so OCM drops clusters by itself.
              runbook: docs/runbook.md#rollcallguardnotinforce

  - name: only the replica that lags is named
    interval: 1m
    input_series:
      - series: rollcall_relay_lag_seconds{job="hub", instance="a"}
        values: 0 9 0 0 30+60x5
      - series: rollcall_relay_lag_seconds{job="hub", instance="b"}
        values: 0.4x10
    alert_rule_test:
      - { alertname: RollcallRelayLagging, eval_time: 1m }
      - alertname: RollcallRelayLagging
        eval_time: 8m
        exp_alerts:
          - exp_labels: { job: hub, instance: a, severity: warning }
            exp_annotations:
              summary: Replica a is behind the beat store.
              runbook: docs/runbook.md#rollcallrelaylagging

  - name: prompt verdicts are no alert, however many
    interval: 1m
    input_series:
      - series: rollcall_verdict_lag_seconds_bucket{job="hub", instance="a", le="10"}
        values: 0+10x10 100x20
      - series: rollcall_verdict_lag_seconds_bucket{job="hub", instance="a", le="30"}
        values: 0+10x30
      - series: rollcall_verdict_lag_seconds_bucket{job="hub", instance="a", le="+Inf"}
        values: 0+10x30
    alert_rule_test:
      - { alertname: RollcallVerdictsLate, eval_time: 10m }
      - alertname: RollcallVerdictsLate
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: Over a tenth of verdicts land more than 10 s after their deadline.
              runbook: docs/runbook.md#rollcallverdictslate

  - name: a burst of failed signals is no alert
    interval: 1m
    input_series:
      - series: rollcall_signal_failures_total{job="hub", instance="a"}
        values: 0 0 3x8 4+5x15
    alert_rule_test:
      - { alertname: RollcallSignalsFailing, eval_time: 3m }
      - { alertname: RollcallSignalsFailing, eval_time: 8m }
      - alertname: RollcallSignalsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: Temporal keeps refusing the relay's signals.
              runbook: docs/runbook.md#rollcallsignalsfailing

  - name: a burst of failed writes is no alert
    interval: 1m
    input_series:
      - series: rollcall_write_failures_total{job="hub", instance="a", activity="evict"}
        values: 0 0 3x8 4+5x15
    alert_rule_test:
      - { alertname: RollcallWritesFailing, eval_time: 3m }
      - { alertname: RollcallWritesFailing, eval_time: 8m }
      - alertname: RollcallWritesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: The hub keeps failing to check or write cluster objects.
              runbook: docs/runbook.md#rollcallwritesfailing

  - name: only the sink that keeps failing is named
    interval: 1m
    input_series:
      - series: rollcall_delivery_failures_total{job="hub", instance="a", sink="webhook"}
        values: 0+1x30
      - series: rollcall_delivery_failures_total{job="hub", instance="a", sink="event"}
        values: 0 0 1x28
    alert_rule_test:
      - { alertname: RollcallDeliveriesFailing, eval_time: 10m }
      - alertname: RollcallDeliveriesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hub, sink: webhook, severity: warning }
            exp_annotations:
              summary: Transitions are not reaching the webhook sink.
              runbook: docs/runbook.md#rollcalldeliveriesfailing

  - name: a credential is named a week before it expires
    interval: 1m
    input_series:
      - series: rollcall_credential_expiry_timestamp_seconds{job="hub", instance="a", credential="NATS user JWT"}
        values: 605400x20
    alert_rule_test:
      - { alertname: RollcallCredentialExpiring, eval_time: 9m }
      - alertname: RollcallCredentialExpiring
        eval_time: 17m
        exp_alerts:
          - exp_labels: { job: hub, instance: a, credential: NATS user JWT, severity: warning }
            exp_annotations:
              summary: The NATS user JWT of a expires within a week, or has expired.
              runbook: docs/runbook.md#rollcallcredentialexpiring

  - name: two replicas do not count a cluster twice
    interval: 1m
    input_series:
      - series: rollcall_clusters{job="hub", instance="a", state="silent"}
        values: 0x4 3x5
      - series: rollcall_clusters{job="hub", instance="b", state="silent"}
        values: 0x4 3x5
      - series: rollcall_clusters{job="hub", instance="a", state="ready"}
        values: 9x10
    alert_rule_test:
      - { alertname: RollcallClustersNotReady, eval_time: 4m }
      - alertname: RollcallClustersNotReady
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: hub, state: silent, severity: warning }
            exp_annotations:
              summary: 'Clusters that are silent: 3.'
              runbook: docs/runbook.md#rollcallclustersnotready

  - name: the first eviction is seen, and an announced one is not
    interval: 1m
    input_series:
      - series: rollcall_transitions_total{job="hub", instance="a", to="evicted"}
        values: 0x4 1x20
      - series: rollcall_transitions_total{job="hub", instance="a", to="eviction-announced"}
        values: 0+1x25
    alert_rule_test:
      - { alertname: RollcallClusterEvicted, eval_time: 4m }
      - { alertname: RollcallClusterEvicted, eval_time: 20m }
      - alertname: RollcallClusterEvicted
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: A cluster was evicted in the last 10 minutes.
              runbook: docs/runbook.md#rollcallclusterevicted

  - name: an incident's alert ends with its series
    interval: 1m
    input_series:
      - series: rollcall_incident_clusters{job="hub", instance="a", incident="i1"}
        values: 7x2 stale
    alert_rule_test:
      - { alertname: RollcallIncidentOpen, eval_time: 4m }
      - alertname: RollcallIncidentOpen
        eval_time: 1m
        exp_alerts:
          - exp_labels: { job: hub, incident: i1, severity: critical }
            exp_annotations:
              summary: 7 clusters wait in incident i1.
              runbook: docs/runbook.md#rollcallincidentopen

  - name: both witnesses count, and each replica once
    interval: 1m
    input_series:
      - series: rollcall_clusters_still_answering{job="hub", instance="a", witness="direct"}
        values: 0 1x4
      - series: rollcall_clusters_still_answering{job="hub", instance="a", witness="agent"}
        values: 0 1x4
      - series: rollcall_clusters_still_answering{job="hub", instance="b", witness="direct"}
        values: 0 1x4
    alert_rule_test:
      - { alertname: RollcallAgentDown, eval_time: 1m }
      - alertname: RollcallAgentDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: 2 clusters are not Ready but still answer. Their agents need mending.
              runbook: docs/runbook.md#rollcallagentdown

  - name: doubt must last
    interval: 1m
    input_series:
      - series: rollcall_clusters_in_doubt{job="hub", instance="a", reason="AgentCannotCheck"}
        values: 2x7
    alert_rule_test:
      - { alertname: RollcallClusterInDoubt, eval_time: 4m }
      - alertname: RollcallClusterInDoubt
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: hub, reason: AgentCannotCheck, severity: warning }
            exp_annotations:
              summary: 2 clusters cannot be judged, for the reason AgentCannotCheck.
              runbook: docs/runbook.md#rollcallclusterindoubt

  - name: a witness must keep failing
    interval: 1m
    input_series:
      - series: rollcall_witnesses{job="hub", instance="a", state="fails"}
        values: 3x32
      - series: rollcall_witnesses{job="hub", instance="a", state="none"}
        values: 3x32
    alert_rule_test:
      - { alertname: RollcallWitnessFails, eval_time: 29m }
      - alertname: RollcallWitnessFails
        eval_time: 31m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: The hub cannot ask the API server of 3 clusters that name one.
              runbook: docs/runbook.md#rollcallwitnessfails

  - name: the brake must stay on
    interval: 1m
    input_series:
      - series: rollcall_braked{job="hub", instance="a"}
        values: 0 1 0 0 1x5
    alert_rule_test:
      - { alertname: RollcallBraked, eval_time: 1m }
      - alertname: RollcallBraked
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: An incident covers the whole fleet, and its evictions wait for approval.
              runbook: docs/runbook.md#rollcallbraked

  - name: a group's alert ends with its series
    interval: 1m
    input_series:
      - series: rollcall_group_braked{job="hub", instance="a", group="eu-west"}
        values: 1x4 stale
    alert_rule_test:
      - { alertname: RollcallGroupBraked, eval_time: 6m }
      - alertname: RollcallGroupBraked
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: hub, group: eu-west, severity: critical }
            exp_annotations:
              summary: So much of eu-west is down that its evictions wait for approval.
              runbook: docs/runbook.md#rollcallgroupbraked

  - name: the orphans' brake must stay on
    interval: 1m
    input_series:
      - series: rollcall_orphan_brake{job="hub", instance="a"}
        values: 0 1 0 0 1x5
    alert_rule_test:
      - { alertname: RollcallOrphansBraked, eval_time: 1m }
      - alertname: RollcallOrphansBraked
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: hub, severity: critical }
            exp_annotations:
              summary: So many clusters have orphans that the brake stops their deletion.
              runbook: docs/runbook.md#rollcallorphansbraked

  - name: a pause of an hour is no alert
    interval: 1m
    input_series:
      - series: rollcall_paused{job="hub", instance="a"}
        values: 1x130
    alert_rule_test:
      - { alertname: RollcallPausedForLong, eval_time: 1h }
      - alertname: RollcallPausedForLong
        eval_time: 125m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: Evictions have been paused for two hours.
              runbook: docs/runbook.md#rollcallpausedforlong

  - name: one clashing beat is an alert
    interval: 1m
    input_series:
      - series: rollcall_beats_refused_total{job="hub", instance="a", reason="identity_conflict"}
        values: 0x4 1x5
      - series: rollcall_beats_refused_total{job="hub", instance="a", reason="malformed"}
        values: 0+6x10
    alert_rule_test:
      - { alertname: RollcallIdentityConflict, eval_time: 4m }
      - alertname: RollcallIdentityConflict
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: A cluster beats under a name that is bound to another.
              runbook: docs/runbook.md#rollcallidentityconflict

  - name: an agent that starts before its object exists is no alert
    interval: 1m
    input_series:
      - series: rollcall_beats_refused_total{job="hub", instance="a", reason="unknown_cluster"}
        values: 0 6 12x28
      - series: rollcall_beats_refused_total{job="hub", instance="a", reason="malformed"}
        values: 0+6x30
      - series: rollcall_beats_refused_total{job="hub", instance="a", reason="identity_conflict"}
        values: 0+6x30
    alert_rule_test:
      - { alertname: RollcallBeatsRefused, eval_time: 10m }
      - alertname: RollcallBeatsRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hub, reason: malformed, severity: warning }
            exp_annotations:
              summary: Beats keep being refused as malformed.
              runbook: docs/runbook.md#rollcallbeatsrefused

  - name: a flood that lasts is told, and one burst is not
    interval: 1m
    input_series:
      - series: rollcall_flooding{job="hub", instance="a", cluster="edge-1", subject="ask"}
        values: 1x10
      - series: rollcall_flooding{job="hub", instance="a", cluster="edge-2", subject="beat"}
        values: 1 1 stale
    alert_rule_test:
      - alertname: RollcallFlooding
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: hub, cluster: edge-1, subject: ask, severity: warning }
            exp_annotations:
              summary: Sender edge-1 floods the subject ask.
              runbook: docs/runbook.md#rollcallflooding

  - name: an object that is skipped before the first scrape is seen
    interval: 1m
    input_series:
      - series: rollcall_objects_skipped_total{job="hub", instance="a"}
        values: 1x100
      - series: rollcall_objects_skipped_total{job="hub", instance="b"}
        values: 0x100
    alert_rule_test:
      - { alertname: RollcallObjectsSkipped, eval_time: 90m }
      - alertname: RollcallObjectsSkipped
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: hub, severity: warning }
            exp_annotations:
              summary: The hub skips a cluster object that it cannot read.
              runbook: docs/runbook.md#rollcallobjectsskipped

  - name: one side being quicker is no alert
    interval: 1m
    input_series:
      - series: rollcall_disagreements{job="hub", instance="a", rollcall="True", stock="Unknown"}
        values: 1x4 0 1x15
    alert_rule_test:
      - { alertname: RollcallDisagreement, eval_time: 4m }
      - alertname: RollcallDisagreement
        eval_time: 18m
        exp_alerts:
          - exp_labels: { job: hub, rollcall: 'True', stock: Unknown, severity: info }
            exp_annotations:
              summary: rollcall says True where the stock controller says Unknown.
              runbook: docs/runbook.md#rollcalldisagreement
