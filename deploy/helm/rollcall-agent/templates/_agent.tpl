{{- define "rollcall.agent" -}}
{{- $root := dict "Chart" .Chart "Release" .Release "Values" (deepCopy .Values) -}}
{{- $settings := $root.Values.settings -}}
{{- if .addon }}{{ $_ := set $settings "cluster" "{{CLUSTER_NAME}}" }}{{ end -}}
{{- $_ := required "settings.cluster is not set. Give this cluster's name on the hub." $settings.cluster -}}
{{- if not (contains "\"NATS_URL\"" (toJson .Values.env)) -}}
{{- $_ := required "settings.natsUrl is not set. Give the address of the hub's NATS." $settings.natsUrl -}}
{{- end -}}
{{- if and .Values.nodeAgent.enabled (not (hasKey $settings "watchNodeAgents")) }}{{ $_ := set $settings "watchNodeAgents" true }}{{ end -}}

{{- /* `helm upgrade --reuse-values` leaves out the defaults that an earlier chart did not have. */ -}}
{{- range $key, $default := dict "replicas" 2 "lostNodeSeconds" 30 "disruptionBudget" true -}}
{{- if not (hasKey $root.Values $key) }}{{ $_ := set $root.Values $key $default }}{{ end -}}
{{- end -}}
{{- range list "replicas" "lostNodeSeconds" -}}
{{- if not (regexMatch "^[0-9]+$" (toString (get $root.Values .))) }}{{ fail (printf "%s must be a whole number." .) }}{{ end -}}
{{- end -}}

{{- /* The first toleration that matches a taint decides, so the user's own come first. */ -}}
{{- range list "not-ready" "unreachable" -}}
{{- $toleration := dict "key" (print "node.kubernetes.io/" .) "operator" "Exists" "effect" "NoExecute" "tolerationSeconds" (int $root.Values.lostNodeSeconds) -}}
{{- $_ := set $root.Values "tolerations" (append (default list $root.Values.tolerations) $toleration) -}}
{{- end -}}

{{- $all := .Files.Get "files/rights.yaml" | fromYaml -}}
{{- $rights := list (dict "urls" (list "/livez" "/healthz") "verbs" (list "get")) -}}
{{- if not $settings.clusterId -}}
{{- $rights = append $rights (dict "group" "" "resource" "namespaces" "name" "kube-system" "verbs" (list "get")) -}}
{{- end -}}
{{- if include "rollcall.isOn" $settings.watchNodeAgents }}{{ $rights = concat $rights $all.watchNodeAgents }}{{ end -}}
{{- if or $settings.workAgentId $settings.klusterlet }}{{ $rights = concat $rights $all.orphans }}{{ end -}}
{{- if $settings.klusterlet -}}
{{- range $all.klusterlet -}}
{{- if and .namespace $.Values.klusterletNamespace }}{{ $_ := set . "namespace" $.Values.klusterletNamespace }}{{ end -}}
{{- $rights = append $rights . -}}
{{- end -}}
{{- end -}}
{{ include "rollcall.rbac" (dict "root" . "name" (include "rollcall.name" .) "rights" $rights) }}
---
{{ include "rollcall.configMap" $root }}
---
{{ include "rollcall.deployment" (dict "root" $root "command" "agent" "replicas" $root.Values.replicas "apart" true) }}
{{- /* With one replica or one node, no pod could take over, and a budget could only block the drain. */}}
{{- if and (include "rollcall.isOn" $root.Values.disruptionBudget) (gt (int $root.Values.replicas) 1) }}
{{- if or .addon (ne (len (default list (lookup "v1" "Node" "" "").items)) 1) }}
---
{{ include "rollcall.disruptionBudget" . }}
{{- end }}
{{- end }}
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
{{- end -}}
