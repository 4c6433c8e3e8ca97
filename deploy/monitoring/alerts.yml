groups:
  - name: roost
    rules:
      - alert: RoostNoMetrics
        expr: absent(roost_dependency_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Roost process is being scraped.
      - alert: RoostDependencyDown
        expr: min by (dependency) (roost_dependency_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.dependency }} does not answer a Roost process.'
      - alert: RoostNoWorker
        expr: sum(max by (state) (roost_workers{state=~"ready|full"})) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker takes work. Messages are kept until one does.
      - alert: RoostRunsWaiting
        expr: max(roost_runs_waiting) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Runs have been waiting for ten minutes. Add a worker.
      - alert: RoostRunsFailing
        expr: sum(rate(roost_runs_ended_total{status=~"failed|interrupted"}[15m])) / sum(rate(roost_runs_ended_total[15m])) > 0.2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: More than a fifth of runs fail. The log's "a run ended" lines give the reasons.
      - alert: RoostApiErrors
        expr: sum(rate(roost_http_request_seconds_count{status="5xx"}[5m])) / sum(rate(roost_http_request_seconds_count[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than 5% of API requests fail.
      - alert: RoostLeasesLost
        expr: increase(roost_leases_lost_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} stalled or lost Postgres, and its bots were interrupted.'
      - alert: RoostFailedJobs
        expr: max(roost_jobs_failed) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Jobs have failed. See `roost admin jobs list`.
      - alert: RoostLowMemory
        expr: roost_free_memory_bytes < 256 * 1024 * 1024
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has less than 256 MB of memory left.'
      - alert: RoostSandboxBreaches
        expr: sum by (limit) (increase(roost_sandbox_breaches_total[1h])) > 10
        labels: { severity: info }
        annotations:
          summary: Many sandboxes pass the {{ $labels.limit }} limit. It may be too low, or be abused.
      - alert: RoostSpendingNearCap
        expr: max(roost_installation_cap_used_ratio) > 0.8
        labels: { severity: warning }
        annotations:
          summary: Four fifths of the installation's cap are spent. See `roost admin cap`.
