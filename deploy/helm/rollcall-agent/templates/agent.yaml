{{- include "rollcall.checkValues" (dict "root" . "keys" (list "nodeAgent" "replicas" "lostNodeSeconds" "disruptionBudget" "addon" "klusterletNamespace")) -}}
{{- $addon := include "rollcall.isOn" (default dict .Values.addon).enabled -}}
{{- $root := dict "Chart" .Chart "Release" .Release "Files" .Files "Values" .Values "addon" $addon -}}
{{- $inMember := printf "%s\n---\n%s" (include "rollcall.agent" $root) (include "rollcall.nodeAgent" $root) -}}
{{- if $addon -}}
{{ include "rollcall.addon" (set $root "inMember" $inMember) }}
{{- else -}}
{{ $inMember }}
{{- end }}
