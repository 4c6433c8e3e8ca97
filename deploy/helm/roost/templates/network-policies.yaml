{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $ours := dict "podSelector" (dict "matchLabels" (dict "app.kubernetes.io/name" "roost" "app.kubernetes.io/instance" .Release.Name)) }}
{{- range list "api" "worker" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "roost.metadata" (list $ .) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "roost.labels" (list $ .) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ prepend $policy.monitoring $ours | toJson }}
      ports: [{ port: 4700 }]
    {{- if eq . "api" }}
    - from: {{ toJson $policy.clients }}
      ports: [{ port: 4600 }, { port: 14600 }]
    {{- end }}
  egress:
    - to: [{{ toJson $ours }}]
      ports: [{ port: 4700 }]
    - ports: [{ port: 53, protocol: UDP }, { port: 53 }]
    # The public internet: a second wall behind Roost's own check of addresses.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: '2000::/3' }
    {{- range $policy.privateEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
