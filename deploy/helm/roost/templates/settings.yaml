{{- $_ := required "Set settings.ROOST_S3_BUCKET: workers share snapshots through it." .Values.settings.ROOST_S3_BUCKET -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  ROOST_PUBLIC_URL: {{ required "Set publicUrl to the address that people will use." .Values.publicUrl | quote }}
  ROOST_DRAIN_SECONDS: {{ .Values.worker.drainSeconds | quote }}
  {{- range $name, $value := .Values.settings }}
  {{- /* Helm would write a large number as 1e+06. */}}
  {{ $name }}: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
  {{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
