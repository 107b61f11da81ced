{{- include "rollcall.checkValues" (dict "root" . "keys" (list "nodeAgent")) -}}
{{- $root := dict "Chart" .Chart "Release" .Release "Values" (deepCopy .Values) -}}
{{- $settings := $root.Values.settings -}}
{{- $_ := required "settings.cluster is not set. Give this cluster's name on the hub." $settings.cluster -}}
{{- if not (contains "\"NATS_URL\"" (toJson .Values.env)) -}}
{{- $_ := required "settings.natsUrl is not set. Give the address of the hub's NATS." $settings.natsUrl -}}
{{- end -}}
{{- if and .Values.nodeAgent.enabled (not (hasKey $settings "watchNodeAgents")) }}{{ $_ := set $settings "watchNodeAgents" true }}{{ end -}}

{{- $all := .Files.Get "files/rights.yaml" | fromYaml -}}
{{- $rights := list (dict "urls" (list "/livez" "/healthz") "verbs" (list "get")) -}}
{{- if not $settings.clusterId -}}
{{- $rights = append $rights (dict "group" "" "resource" "namespaces" "name" "kube-system" "verbs" (list "get")) -}}
{{- end -}}
{{- if include "rollcall.isOn" $settings.watchNodeAgents }}{{ $rights = concat $rights $all.watchNodeAgents }}{{ end -}}
{{- if $settings.workAgentId }}{{ $rights = concat $rights $all.orphans }}{{ end -}}
{{ include "rollcall.rbac" (dict "root" . "name" (include "rollcall.name" .) "rights" $rights) }}
---
{{ include "rollcall.configMap" $root }}
---
{{ include "rollcall.deployment" (dict "root" $root "command" "agent" "replicas" 1) }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- merge (include "rollcall.metadata" . | fromYaml) (dict "labels" .Values.monitoring.labels) | toYaml | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "rollcall.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - { port: http }
{{- end }}
