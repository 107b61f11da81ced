{{/* The hub's Deployment as one pod with its own NATS and Temporal, and the volume that holds their data. */}}
{{- define "rollcall.embedded" -}}
{{- $deployment := include "rollcall.deployment" (dict "root" . "command" "hub" "replicas" 1) | fromYaml -}}
{{- /* The data directory takes one hub at a time. */ -}}
{{- $_ := set $deployment.spec "strategy" (dict "type" "Recreate") -}}
{{- $pod := $deployment.spec.template.spec -}}
{{- $hub := first $pod.containers -}}
{{- $_ := set $hub "args" (concat $hub.args (list "--embedded" "--embedded-ports=4222,7233,8233")) -}}
{{- /* As a variable, it also leads the commands of `kubectl exec` to the servers. */ -}}
{{- $_ := set $hub "env" (concat (default list $hub.env) (list
  (dict "name" "ROLLCALL_DATA_DIR" "value" "/var/lib/rollcall/data")
  (dict "name" "ROLLCALL_CACHE_DIR" "value" "/var/lib/rollcall/programs"))) -}}
{{- $_ := set $hub "volumeMounts" (concat $hub.volumeMounts (list
  (dict "name" "data" "mountPath" "/var/lib/rollcall")
  (dict "name" "tmp" "mountPath" "/tmp"))) -}}
{{- /* An image without the servers fetches them before it answers any probe. */ -}}
{{- $_ := set $hub.startupProbe "failureThreshold" 300 -}}
{{- $_ := set $pod "volumes" (concat $pod.volumes (list
  (dict "name" "data" "persistentVolumeClaim" (dict "claimName" (include "rollcall.name" .)))
  (dict "name" "tmp" "emptyDir" dict))) -}}
{{ toYaml $deployment }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "rollcall.metadata" . | nindent 2 }}
  # It holds the journal and the histories, so it outlasts the release and a move to real servers.
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ .Values.embedded.storage | quote }} } }
  {{- with .Values.embedded.storageClassName }}
  storageClassName: {{ . | quote }}
  {{- end }}
{{- end -}}
