{{- $settings := .Values.settings -}}
{{- if include "rollcall.isOn" $settings.guard -}}
{{- if ne (printf "%v %v" $settings.platform $settings.mode | lower) "ocm enforce" -}}
{{- fail "settings.guard needs platform ocm and mode enforce." -}}
{{- end -}}
{{- range (.Files.Get "files/guard.yaml" | fromYaml).objects }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
