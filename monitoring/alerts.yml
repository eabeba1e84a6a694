---
# Prometheus alert rules for execute nodes that set execute_node_metrics_dir.
groups:
  - name: corepin
    rules:
      - alert: CorepinSilent
        expr: time() - corepin_updated_timestamp_seconds > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The pinning service on {{ $labels.instance }} has stopped, so no new job is pinned.

      - alert: CorepinMetricsGone
        expr: last_over_time(corepin_updated_timestamp_seconds[1d]) unless corepin_updated_timestamp_seconds
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The metrics of {{ $labels.instance }} have vanished, so nothing is known of its pinning.

      - alert: CorepinCannotPin
        expr: corepin_up == 0 unless ignoring (code, level) corepin_problem{code="switched_off"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: New jobs on {{ $labels.instance }} start unpinned or not at all. Run corepin health there.

      - alert: CorepinSwitchedOff
        expr: corepin_problem{code="switched_off"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Pinning is switched off on {{ $labels.instance }}. Run corepin on there to pin new jobs again.

      - alert: CorepinWarning
        expr: corepin_problem{level="warning", code!="switched_off"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: corepin health on {{ $labels.instance }} warns of "{{ $labels.code }}".

      - alert: CorepinConfigurationGone
        expr: corepin_configured == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: zz-corepin.conf is gone from {{ $labels.instance }}, so new jobs start unpinned.

      - alert: CorepinClaimsFail
        expr: increase(corepin_failed_claims_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs have started unpinned on {{ $labels.instance }} ({{ $labels.reason }}).

      - alert: CorepinClosedForLong
        expr: corepin_closed_for_restart == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: A restart has kept {{ $labels.instance }} closed for a day.

      - alert: CorepinJobsWaitBesideIdleCpus
        expr: corepin_waiting_cpus > 2 and corepin_free_cpus > 2
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Jobs wait for CPUs on {{ $labels.instance }} while others are free. Lending would help.
