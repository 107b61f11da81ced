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
{{ include "rollcall.disruptionBudget" . }}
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
