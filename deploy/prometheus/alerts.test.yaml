# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: two replicas give one alert, after ten minutes, and only for errors
    interval: 1m
    input_series:
      - { series: 'berth_findings{rule="no-room",severity="error",namespace="shop",instance="a"}', values: 1x20 }
      - { series: 'berth_findings{rule="no-room",severity="error",namespace="shop",instance="b"}', values: 1x20 }
      - { series: 'berth_findings{rule="no-room",severity="warning",namespace="ops",instance="a"}', values: 1x20 }
    alert_rule_test:
      - { alertname: BerthPlacementError, eval_time: 9m }
      - alertname: BerthPlacementError
        eval_time: 11m
        exp_alerts:
          - exp_labels: { rule: no-room, namespace: shop, severity: warning }
            exp_annotations:
              summary: "no-room in namespace shop: pods cannot run, or will not come back"
              description: "`berth check -n shop` shows the cause and the fix."
  - name: a pod may wait for a quarter of an hour, and a gated one for ever
    interval: 1m
    input_series:
      - { series: 'berth_pending_pod_age_seconds{cause="no-room",namespace="shop"}', values: 0+60x20 }
      - { series: 'berth_pending_pod_age_seconds{cause="gated",namespace="shop"}', values: 0+60x20 }
    alert_rule_test:
      - { alertname: BerthPodPending, eval_time: 15m }
      - alertname: BerthPodPending
        eval_time: 18m
        exp_alerts:
          - exp_labels: { cause: no-room, namespace: shop, severity: warning }
            exp_annotations:
              summary: "A pod in namespace shop has had no node for 15 minutes: no-room"
              description: "`berth explain -n shop` says why."
  - name: nodes out of scope and the control plane are no gap
    interval: 1m
    input_series:
      - { series: 'berth_daemonset_nodes_missed{namespace="ops",daemonset="logs",reason="taint"}', values: 2x40 }
      - { series: 'berth_daemonset_nodes_missed{namespace="ops",daemonset="logs",reason="scope"}', values: 5x40 }
      - { series: 'berth_findings{rule="daemonset-misses-nodes",severity="warning",namespace="ops"}', values: 1x40 }
      - { series: 'berth_daemonset_nodes_missed{namespace="net",daemonset="cni",reason="taint"}', values: 3x40 }
      - { series: 'berth_daemonset_nodes_missed{namespace="net",daemonset="cni",reason="pending"}', values: 4x40 }
      - { series: 'berth_findings{rule="daemonset-misses-nodes",severity="info",namespace="net"}', values: 1x40 }
    alert_rule_test:
      - alertname: BerthDaemonSetGap
        eval_time: 31m
        exp_alerts:
          - exp_labels: { namespace: ops, daemonset: logs, reason: taint, severity: warning }
            exp_annotations:
              summary: "ops/logs has no pod on 2 nodes: taint"
              description: "`berth explain -n ops ds/logs` names them."
          - exp_labels: { namespace: net, daemonset: cni, reason: pending, severity: warning }
            exp_annotations:
              summary: "net/cni has no pod on 4 nodes: pending"
              description: "`berth explain -n net ds/cni` names them."
  - name: a preference may give way for some hours
    interval: 1m
    input_series:
      - { series: 'berth_replicas_off_preference{namespace="shop",workload="Deployment/web"}', values: 2x400 }
    alert_rule_test:
      - { alertname: BerthPreferenceNotMet, eval_time: 5h }
      - alertname: BerthPreferenceNotMet
        eval_time: 6h1m
        exp_alerts:
          - exp_labels: { namespace: shop, workload: Deployment/web, severity: info }
            exp_annotations:
              summary: 2 replicas of Deployment/web in namespace shop are off their preferred nodes
              description: "`berth check -n shop` says why."
  - name: one current replica is enough, and silence is an alert
    interval: 1m
    input_series:
      - { series: 'berth_stale{instance="a"}', values: 1x40 }
      - { series: 'berth_stale{instance="b"}', values: 0x20 1x19 }
    alert_rule_test:
      - { alertname: BerthStale, eval_time: 20m }
      - alertname: BerthStale
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No replica of berth has a current view of the cluster
              description: Its other alerts may be wrong, and its webhook checks nothing. Its log has the cause.
      - { alertname: BerthDown, eval_time: 40m }
      - alertname: BerthDown
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Prometheus gets no metrics from berth
              description: None of its other alerts can fire.
