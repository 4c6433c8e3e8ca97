{{- $worker := list . "worker" -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "roost.metadata" $worker | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "roost.labels" $worker | nindent 6 }}
  template:
    metadata: {{- include "roost.podMetadata" $worker | nindent 6 }}
    spec:
      {{- include "roost.pod" $worker | nindent 6 }}
      # On SIGTERM a worker finishes its runs, then saves its homes and hands its bots over.
      terminationGracePeriodSeconds: {{ add .Values.worker.drainSeconds 60 }}
      # Kubernetes unmasks /proc, as sandboxes need, only in a pod with a user namespace.
      hostUsers: false
      {{- with .Values.worker.runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      nodeSelector: {{ toJson .Values.worker.nodeSelector }}
      tolerations: {{ toJson .Values.worker.tolerations }}
      containers:
        - {{- include "roost.container" $worker | nindent 10 }}
          env:
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - { name: ROOST_WORKER_URL, value: 'http://$(POD_IP):4700' }
          ports: [{ name: http, containerPort: 4700 }]
          securityContext:
            {{- include "roost.confined" $worker | nindent 12 }}
            procMount: Unmasked
            appArmorProfile: { type: Unconfined }
            {{- with .Values.worker.seccompProfile }}
            seccompProfile: {{ ternary . (pick . "type") (eq .type "Localhost") | toJson }}
            {{- end }}
      volumes:
        - { name: data, emptyDir: { sizeLimit: {{ .Values.worker.diskSize }} } }
        - { name: tmp, emptyDir: {} }
{{- if .Values.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "roost.metadata" $worker | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}-worker }
  {{- with .Values.autoscaling }}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: External
      external:
        metric: { name: roost_runs_waiting }
        target: { type: AverageValue, averageValue: {{ quote .waitingRunsPerWorker }} }
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ .cpuPercent }} }
  {{- end }}
  # A worker that goes takes its cache of homes with it, so they go slowly.
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
{{- end }}
