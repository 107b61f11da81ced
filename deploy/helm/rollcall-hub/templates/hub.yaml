{{- include "rollcall.checkValues" (dict "root" . "keys" (list "replicas" "installCrd" "embedded")) -}}
{{- if or .Values.settings.embedded .Values.settings.dataDir -}}
{{- fail "For an embedded hub, set embedded.enabled, which also gives it a volume." -}}
{{- end -}}
{{ include "rollcall.configMap" . }}
---
{{- if .Values.embedded.enabled }}
{{ include "rollcall.embedded" . }}
{{- else }}
{{ include "rollcall.deployment" (dict "root" . "command" "hub" "replicas" .Values.replicas) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "rollcall.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # Every replica is unready while NATS or Temporal is down, and that must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "rollcall.selector" . | nindent 6 }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "rollcall.metadata" . | nindent 2 }}
spec:
  # It is there for metrics, which matter most while a replica is unready.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "rollcall.selector" . | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.port }}, targetPort: http }
