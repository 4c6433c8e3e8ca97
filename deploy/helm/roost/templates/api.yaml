{{- $api := list . "api" -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "roost.metadata" $api | nindent 2 }}
spec:
  replicas: {{ .Values.api.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "roost.labels" $api | nindent 6 }}
  template:
    metadata: {{- include "roost.podMetadata" $api | nindent 6 }}
    spec:
      {{- include "roost.pod" $api | nindent 6 }}
      containers:
        - {{- include "roost.container" $api | nindent 10 }}
          env:
            - { name: ROOST_METRICS_HOST, value: 0.0.0.0 }
            - { name: ROOST_METRICS_PORT, value: '4700' }
          ports:
            - { name: http, containerPort: 4600 }
            - { name: ssh, containerPort: 14600 }
            - { name: metrics, containerPort: 4700 }
          # Requests keep arriving until every proxy has heard that the pod is going.
          lifecycle:
            preStop: { sleep: { seconds: 5 } }
          securityContext:
            {{- include "roost.confined" $api | nindent 12 }}
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: {{- include "roost.metadata" $api | nindent 2 }}
spec:
  selector: {{- include "roost.labels" $api | nindent 4 }}
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata: {{- include "roost.metadata" (list . "ssh") | nindent 2 }}
spec:
  type: {{ .Values.ssh.serviceType }}
  selector: {{- include "roost.labels" $api | nindent 4 }}
  ports: [{ name: ssh, port: 14600, targetPort: ssh }]
{{- if .Values.ingress.enabled }}
{{- $host := (urlParse .Values.publicUrl).hostname | quote }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "roost.metadata" $api | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls: [{ hosts: [{{ $host }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ .Release.Name }}-api, port: { name: http } }
{{- end }}
