# Replicas of berth report the same, so each rule takes the maximum.
groups:
  - name: berth
    rules:
      - alert: BerthPlacementError
        expr: max by (rule, namespace) (berth_findings{severity="error"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.rule }} in namespace {{ $labels.namespace }}: pods cannot run, or will not come back"
          description: "`berth check -n {{ $labels.namespace }}` shows the cause and the fix."
      - alert: BerthPodPending
        expr: max by (cause, namespace) (berth_pending_pod_age_seconds{cause!="gated"}) > 900
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "A pod in namespace {{ $labels.namespace }} has had no node for 15 minutes: {{ $labels.cause }}"
          description: "`berth explain -n {{ $labels.namespace }}` says why."
      - alert: BerthDaemonSetGap
        # Leaving out the control plane is usual, so a taint counts only where the rule warns of one.
        expr: |
          max by (namespace, daemonset, reason) (berth_daemonset_nodes_missed{reason="pending"}) > 0
          or (
            max by (namespace, daemonset, reason) (berth_daemonset_nodes_missed{reason="taint"}) > 0
            and on (namespace) berth_findings{rule="daemonset-misses-nodes", severity!="info"}
          )
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.daemonset }} has no pod on {{ $value }} nodes: {{ $labels.reason }}"
          description: "`berth explain -n {{ $labels.namespace }} ds/{{ $labels.daemonset }}` names them."
      - alert: BerthPreferenceNotMet
        expr: max by (namespace, workload) (berth_replicas_off_preference) > 0
        for: 6h
        labels: { severity: info }
        annotations:
          summary: "{{ $value }} replicas of {{ $labels.workload }} in namespace {{ $labels.namespace }} are off their preferred nodes"
          description: "`berth check -n {{ $labels.namespace }}` says why."
      - alert: BerthStale
        expr: min(berth_stale) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: No replica of berth has a current view of the cluster
          description: Its other alerts may be wrong, and its webhook checks nothing. Its log has the cause.
      - alert: BerthDown
        expr: absent(berth_stale)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Prometheus gets no metrics from berth
          description: None of its other alerts can fire.
