{{- if and .Values.installCrd (eq (default "native" .Values.settings.platform | lower) "native") -}}
{{- /* Deleting the CRD would delete every cluster, and with each its namespace. */ -}}
{{- $kept := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) -}}
{{ merge (.Files.Get "files/crd.yaml" | fromYaml) $kept | toYaml }}
{{- end }}
