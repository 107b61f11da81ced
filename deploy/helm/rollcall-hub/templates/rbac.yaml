{{- $settings := .Values.settings -}}
{{- $all := .Files.Get "files/rights.yaml" | fromYaml -}}
{{- $platform := get $all.platforms (default "native" $settings.platform | lower) -}}
{{- if not $platform -}}
{{- fail (printf "settings.platform cannot be %s. It must be one of %s." $settings.platform (keys $all.platforms | sortAlpha | join ", ")) -}}
{{- end -}}
{{- $mode := default $platform.defaultMode $settings.mode | lower -}}
{{- $needs := get $platform.modes $mode -}}
{{- if not $needs -}}
{{- fail (printf "settings.mode cannot be %s. It must be one of observe, mark, enforce." $mode) -}}
{{- end -}}

{{- $rights := $needs.always -}}
{{- range list "mirrorLeases" "manageLifecycle" "guard" -}}
{{- if include "rollcall.isOn" (get $settings .) }}{{ $rights = concat $rights (default list (get $needs .)) }}{{ end -}}
{{- end -}}
{{- if eq (lower (toString $settings.platform)) "argocd" -}}
{{- range $rights }}{{ if eq (default "" .namespace) "argocd" }}{{ $_ := set . "namespace" (default "argocd" $settings.argocdNamespace) }}{{ end }}{{ end -}}
{{- else if and $settings.argocdNamespace (ne $mode "observe") -}}
{{- range $all.argocd }}{{ $rights = append $rights (set . "namespace" $settings.argocdNamespace) }}{{ end -}}
{{- end -}}
{{- if and $settings.publishClusterProfiles (ne $mode "observe") -}}
{{- range $all.profiles }}{{ $rights = append $rights (set . "namespace" $settings.publishClusterProfiles) }}{{ end -}}
{{- end -}}
{{- range regexFindAll "[^\\s,]+" (toString (default "" $settings.witnessSecretNamespaces)) -1 -}}
{{- $rights = append $rights (set (deepCopy $all.witness) "namespace" .) -}}
{{- end -}}
{{ include "rollcall.rbac" (dict "root" . "name" (include "rollcall.name" .) "rights" $rights) }}
