{{- range list "api" "worker" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "roost.metadata" (list $ .) | nindent 2 }}
spec:
  maxUnavailable: 1
  # A worker that the operator has drained is not ready, and must not hold up its node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "roost.labels" (list $ .) | nindent 6 }}
{{- end }}
