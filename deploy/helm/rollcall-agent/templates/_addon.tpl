{{/* On an OCM hub, has the add-on manager put these objects into each member. Give it the root, with inMember. */}}
{{- define "rollcall.addon" -}}
{{- if .Values.settings.cluster }}{{ fail "With addon.enabled, each cluster's name comes from OCM. Leave settings.cluster empty." }}{{ end -}}
{{- $name := include "rollcall.name" . -}}
{{- $labels := include "rollcall.labels" . | fromYaml | toJson -}}
{{- /* The namespace outlives the add-on, since it may hold Secrets that the add-on did not bring. */ -}}
{{- $kept := dict "name" .Release.Namespace "annotations" (dict "addon.open-cluster-management.io/deletion-orphan" "") -}}
{{- $manifests := list (dict "apiVersion" "v1" "kind" "Namespace" "metadata" $kept) -}}
{{- range regexSplit "(?m)^---$" .inMember -1 -}}
{{- with fromYaml . }}{{ $manifests = append $manifests . }}{{ end -}}
{{- end -}}
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnTemplate
metadata: { name: {{ $name }}, labels: {{ $labels }} }
spec:
  addonName: {{ $name }}
  agentSpec:
    workload:
      manifests: {{- toYaml $manifests | nindent 8 }}
---
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ClusterManagementAddOn
metadata:
  name: {{ $name }}
  labels: {{ $labels }}
  annotations: { addon.open-cluster-management.io/lifecycle: addon-manager }
spec:
  addOnMeta: { displayName: rollcall, description: Sends each cluster's heartbeats to rollcall. }
  supportedConfigs:
    - { group: addon.open-cluster-management.io, resource: addontemplates, defaultConfig: { name: {{ $name }} } }
  installStrategy:
    type: Placements
    placements:
      - { name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {{- include "rollcall.metadata" . | nindent 2 }}
spec:
  clusterSets: {{ toJson .Values.addon.clusterSets }}
  predicates:
    - requiredClusterSelector: { labelSelector: {{ toJson (default dict .Values.addon.clusterSelector) }} }
  # A cluster that is down or evicted must keep its agent, to be heard when it returns.
  tolerations: [{ operator: Exists }]
{{- range .Values.addon.clusterSets }}
---
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata: { name: {{ . | quote }}, namespace: {{ $.Release.Namespace | quote }}, labels: {{ $labels }} }
spec: { clusterSet: {{ . | quote }} }
{{- end }}
{{- end -}}
