{{- define "rollcall.nodeAgent" -}}
{{- if .Values.nodeAgent.enabled -}}
{{- $name := printf "%s-node" (include "rollcall.name" .) -}}
{{- $selector := dict "app.kubernetes.io/name" "rollcall-node-agent" "app.kubernetes.io/instance" .Release.Name -}}
{{ include "rollcall.rbac" (dict "root" . "name" $name "rights" (.Files.Get "files/rights.yaml" | fromYaml).nodeAgent) }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- set (include "rollcall.metadata" . | fromYaml) "name" $name | toYaml | nindent 2 }}
spec:
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 0, maxSurge: 10% } }
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ merge dict $selector .Values.podLabels | toJson }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "rollcall.pod" . | nindent 6 }}
      nodeSelector: {{ toJson .Values.nodeAgent.nodeSelector }}
      tolerations: {{ toJson .Values.nodeAgent.tolerations }}
      containers:
        - name: node-agent
          args:
            - node-agent
            - --node-lease-duration={{ .Values.nodeAgent.leaseDuration }}
            - --listen={{ .Values.listenHost }}:{{ .Values.port }}
          {{- include "rollcall.container" . | nindent 10 }}
          env:
            - { name: ROLLCALL_NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
          resources: {{ toJson .Values.nodeAgent.resources }}
{{- end }}
{{- end -}}
