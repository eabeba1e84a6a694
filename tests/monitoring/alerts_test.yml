---
# For `promtool test rules`. In each case node a has the trouble, and node b has not.
rule_files: [../../monitoring/alerts.yml]
tests:
  - name: a file that is no longer written
    interval: 1m
    input_series:
      - {series: 'corepin_updated_timestamp_seconds{instance="a"}', values: 0+0x20}
      - {series: 'corepin_updated_timestamp_seconds{instance="b"}', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 6m, alertname: CorepinSilent, exp_alerts: []}
      - eval_time: 10m
        alertname: CorepinSilent
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: The pinning service on a has stopped, so no new job is pinned.

  - name: a file that vanishes
    interval: 1m
    input_series:
      - {series: 'corepin_updated_timestamp_seconds{instance="a"}', values: 0 60 120 stale}
      - {series: 'corepin_updated_timestamp_seconds{instance="b"}', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 6m, alertname: CorepinMetricsGone, exp_alerts: []}
      - eval_time: 10m
        alertname: CorepinMetricsGone
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: The metrics of a have vanished, so nothing is known of its pinning.

  - name: a fault
    interval: 1m
    input_series:
      - {series: 'corepin_up{instance="a"}', values: 1 0+0x20}
      - {series: 'corepin_up{instance="b"}', values: 1 0 1+0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: CorepinCannotPin, exp_alerts: []}
      - eval_time: 8m
        alertname: CorepinCannotPin
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: New jobs on a start unpinned or not at all. Run corepin health there.

  - name: the switch, which is no fault
    interval: 1m
    input_series:
      - {series: 'corepin_up{instance="a"}', values: 0+0x30}
      - {series: 'corepin_problem{instance="a", code="switched_off", level="warning"}', values: 1+0x30}
      - {series: 'corepin_up{instance="b"}', values: 1+0x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: CorepinCannotPin, exp_alerts: []}
      - {eval_time: 20m, alertname: CorepinWarning, exp_alerts: []}
      - eval_time: 20m
        alertname: CorepinSwitchedOff
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, code: switched_off, level: warning}
            exp_annotations:
              summary: Pinning is switched off on a. Run corepin on there to pin new jobs again.

  - name: masks where cpusets were expected
    interval: 1m
    input_series:
      - {series: 'corepin_problem{instance="a", code="masks", level="warning"}', values: 1+0x30}
      - {series: 'corepin_problem{instance="b", code="closed", level="warning"}', values: 1+0x5 stale}
    alert_rule_test:
      - {eval_time: 10m, alertname: CorepinWarning, exp_alerts: []}
      - eval_time: 20m
        alertname: CorepinWarning
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, code: masks, level: warning}
            exp_annotations:
              summary: corepin health on a warns of "masks".

  - name: a purged file
    interval: 1m
    input_series:
      - {series: 'corepin_configured{instance="a"}', values: 1 0+0x20}
      - {series: 'corepin_configured{instance="b"}', values: 1 0 1+0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: CorepinConfigurationGone, exp_alerts: []}
      - eval_time: 8m
        alertname: CorepinConfigurationGone
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: zz-corepin.conf is gone from a, so new jobs start unpinned.

  - name: a failed claim
    interval: 1m
    input_series:
      - {series: 'corepin_failed_claims_total{instance="a", reason="never_asked"}', values: 0+0x5 1+0x9}
      - {series: 'corepin_failed_claims_total{instance="b", reason="never_asked"}', values: 3+0x5 0+0x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: CorepinClaimsFail, exp_alerts: []}
      - eval_time: 8m
        alertname: CorepinClaimsFail
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: never_asked}
            exp_annotations:
              summary: Jobs have started unpinned on a (never_asked).

  - name: a long restart
    interval: 4m
    input_series:
      - {series: 'corepin_closed_for_restart{instance="a"}', values: 1+0x400}
      - {series: 'corepin_closed_for_restart{instance="b"}', values: 1+0x100 0+0x300}
    alert_rule_test:
      - {eval_time: 23h, alertname: CorepinClosedForLong, exp_alerts: []}
      - eval_time: 25h
        alertname: CorepinClosedForLong
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A restart has kept a closed for a day.

  - name: waiting beside idle CPUs
    interval: 1m
    input_series:
      - {series: 'corepin_waiting_cpus{instance="a"}', values: 5+0x90}
      - {series: 'corepin_free_cpus{instance="a"}', values: 8+0x90}
      - {series: 'corepin_waiting_cpus{instance="b"}', values: 5+0x90}
      - {series: 'corepin_free_cpus{instance="b"}', values: 0+0x90}
    alert_rule_test:
      - {eval_time: 50m, alertname: CorepinJobsWaitBesideIdleCpus, exp_alerts: []}
      - eval_time: 70m
        alertname: CorepinJobsWaitBesideIdleCpus
        exp_alerts:
          - exp_labels: {severity: info, instance: a}
            exp_annotations:
              summary: Jobs wait for CPUs on a while others are free. Lending would help.
