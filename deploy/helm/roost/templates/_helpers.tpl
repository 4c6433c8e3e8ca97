{{/* Each of these takes (list $ "api") or (list $ "worker"). */}}

{{- define "roost.labels" -}}
app.kubernetes.io/name: roost
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "roost.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels: {{- include "roost.labels" . | nindent 2 }}
{{- end }}

{{- define "roost.podMetadata" -}}
labels: {{- include "roost.labels" . | nindent 2 }}
annotations:
  prometheus.io/scrape: 'true'
  prometheus.io/port: '4700'
  checksum/settings: {{ include (print (first .).Template.BasePath "/settings.yaml") (first .) | sha256sum }}
{{- end }}

{{- define "roost.pod" -}}
{{- $root := first . -}}
serviceAccountName: {{ $root.Release.Name }}
automountServiceAccountToken: false
# A Service named roost would otherwise set ROOST_PORT.
enableServiceLinks: false
imagePullSecrets: {{ toJson $root.Values.imagePullSecrets }}
securityContext: { runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000 }
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "roost.labels" . | nindent 8 }}
{{- end }}

{{- define "roost.container" -}}
{{- $root := first . -}}
name: {{ last . }}
image: {{ required "Set image to the one that you built from the Dockerfile." $root.Values.image | quote }}
args: [{{ last . }}]
envFrom:
  - configMapRef: { name: {{ $root.Release.Name | quote }} }
  - secretRef: { name: {{ $root.Values.secretName | quote }} }
resources: {{ toJson (get $root.Values (last .)).resources }}
startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 150 }
livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 10, failureThreshold: 6 }
readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 5 }
volumeMounts:
  - { name: data, mountPath: /data }
  - { name: tmp, mountPath: /tmp }
{{- end }}

{{- define "roost.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}
