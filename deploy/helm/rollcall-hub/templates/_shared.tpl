{{/* Both charts hold this file. Edit the hub's, and `npx vitest run test/deploy/copies.test.ts -u` copies it. */}}

{{- define "rollcall.name" -}}
{{- ternary .Chart.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Release.Name .Chart.Name) | trunc 57 | trimSuffix "-" -}}
{{- end -}}

{{- define "rollcall.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "rollcall.labels" -}}
{{ include "rollcall.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "rollcall.metadata" -}}
name: {{ include "rollcall.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "rollcall.labels" . | nindent 2 }}
{{- end -}}

{{/* Helm takes a misspelt value without a word. Give it the root and the keys that only this chart has. */}}
{{- define "rollcall.checkValues" -}}
{{- $known := concat .keys (splitList " " "settings resources monitoring image secrets env listenHost port userId podAnnotations podLabels priorityClassName nodeSelector tolerations global enabled") -}}
{{- range keys .root.Values -}}
{{- if not (has . $known) -}}
{{- fail (printf "%s is not a value of this chart. A setting of rollcall goes under settings." .) -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* "true" or nothing, for a switch in any of the spellings that rollcall reads. */}}
{{- define "rollcall.isOn" -}}
{{- if has (toString . | lower) (list "true" "yes" "on" "1") }}true{{ end -}}
{{- end -}}

{{/* A value as text. Helm reads a bare 20261226 as a float, and would print it as 2.0261226e+07. */}}
{{- define "rollcall.text" -}}
{{- if kindIs "float64" . }}{{ toJson . }}{{ else }}{{ . }}{{ end -}}
{{- end -}}

{{- define "rollcall.settings" -}}
{{- $settings := dict -}}
{{- range $key, $value := .Values.settings -}}
{{- if not (has (toString $value) (list "" "<nil>")) }}{{ $_ := set $settings $key $value }}{{ end -}}
{{- end -}}
{{- if or $settings.temporalApiKey (contains "@" (default "" $settings.natsUrl)) -}}
{{- fail "settings go into a ConfigMap. Give an API key, or a NATS URL with a password, through secrets or env." -}}
{{- end -}}
{{- /* Helm reads a bare off as false. */ -}}
{{- range list "brakeThreshold" "journalAge" -}}
{{- if eq (toString (get $settings .)) "false" }}{{ $_ := set $settings . "off" }}{{ end -}}
{{- end -}}
{{- toYaml $settings -}}
{{- end -}}

{{- define "rollcall.configMap" -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "rollcall.metadata" . | nindent 2 }}
data:
  settings.yaml: | {{- include "rollcall.settings" . | nindent 4 }}
{{- end -}}

{{/* A service account, and one role for each scope among its rights. Give it root, name and rights. */}}
{{- define "rollcall.rbac" -}}
{{- $scopes := dict -}}
{{- range .rights -}}
{{- $rule := dict "verbs" .verbs -}}
{{- if .urls }}{{ $_ := set $rule "nonResourceURLs" .urls -}}
{{- else }}{{ $_ := set $rule "apiGroups" (list .group) }}{{ $_ := set $rule "resources" (list .resource) }}{{ end -}}
{{- if .name }}{{ $_ := set $rule "resourceNames" (list .name) }}{{ end -}}
{{- $scope := default "" .namespace -}}
{{- $_ := set $scopes $scope (append (default list (get $scopes $scope)) $rule) -}}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "rollcall.labels" .root | nindent 4 }}
{{- range $namespace, $rules := $scopes }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $role := printf "%s.%s" $.name $.root.Release.Namespace }}
{{- $metadata := dict "name" $role "labels" (include "rollcall.labels" $.root | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $role }} }
subjects:
  - { kind: ServiceAccount, name: {{ $.name }}, namespace: {{ $.root.Release.Namespace | quote }} }
{{- end }}
{{- end -}}

{{/* The fields of a pod's spec that every pod has. */}}
{{- define "rollcall.pod" -}}
# The variables that Kubernetes makes for a Service named rollcall-something would look like settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
  {{- with .Values.userId }}
  runAsUser: {{ int64 . }}
  runAsGroup: {{ int64 . }}
  fsGroup: {{ int64 . }}
  {{- end }}
priorityClassName: {{ .Values.priorityClassName | quote }}
imagePullSecrets:
  {{- range .Values.image.pullSecrets }}
  - name: {{ include "rollcall.text" . | quote }}
  {{- else }} []
  {{- end }}
{{- end -}}

{{/* The fields that every container has. */}}
{{- define "rollcall.container" -}}
image: "{{ required "image.repository is not set. Build the Dockerfile and push it to your registry." .Values.image.repository }}:{{ include "rollcall.text" (default .Chart.AppVersion .Values.image.tag) }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
ports:
  - { name: http, containerPort: {{ .Values.port }} }
# Readiness fails while a server is out of reach, which a restart would not cure.
readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 3 }
livenessProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 10, timeoutSeconds: 5 }
startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60 }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}

{{- define "rollcall.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "rollcall.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # Every replica is unready while a server that it needs is down, and that must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "rollcall.selector" . | nindent 6 }}
{{- end -}}

{{/* The Deployment of a hub or of an agent. Give it root, command and replicas, and apart if nodes must not be shared. */}}
{{- define "rollcall.deployment" -}}
{{- $command := .command -}}
{{- $replicas := .replicas -}}
{{- with .root -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rollcall.metadata" . | nindent 2 }}
spec:
  replicas: {{ $replicas }}
  # The next pod is ready before the last one goes, so an upgrade is no silence.
  strategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }
  selector:
    matchLabels: {{- include "rollcall.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "rollcall.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "checksum/settings" (include "rollcall.settings" . | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "rollcall.name" . }}
      {{- include "rollcall.pod" . | nindent 6 }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: {{ if and $.apart (eq . "kubernetes.io/hostname") }}DoNotSchedule{{ else }}ScheduleAnyway{{ end }}
          # Neither a node that is lost, cordoned or reserved counts, nor a pod that a rollout is about to remove.
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "rollcall.selector" $.root | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $command }}
          args: [{{ $command }}, '--config=/etc/rollcall/config/settings.yaml', '--listen={{ .Values.listenHost }}:{{ .Values.port }}']
          {{- include "rollcall.container" . | nindent 10 }}
          env: {{ toJson .Values.env }}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/rollcall/config, readOnly: true }
            {{- range $index, $name := .Values.secrets }}
            - { name: secret-{{ $index }}, mountPath: /etc/rollcall/secrets/{{ include "rollcall.text" $name }}, readOnly: true }
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ include "rollcall.name" . }} } }
        {{- range $index, $name := .Values.secrets }}
        - { name: secret-{{ $index }}, secret: { secretName: {{ include "rollcall.text" $name | quote }}, defaultMode: 288 } } # 0440
        {{- end }}
{{- end -}}
{{- end -}}
