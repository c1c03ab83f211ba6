# Prometheus rules for the metrics of `preflight` and `fleet status`. In a PrometheusRule, `groups` goes under `spec`.
groups:
  - name: kubeadm-patcher
    rules:
      - alert: KubeadmNodeBroken
        expr: kubeadm_patcher_findings{severity="error"} > 0
        # Longer than the timer's pause, so that one look during a restart wakes nobody.
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: '{{ or $labels.node $labels.instance }} is broken ({{ $labels.rule }}).'
          description: Run `kubeadm-patcher preflight` there.

      - alert: KubeadmNodeAtRisk
        expr: kubeadm_patcher_findings{severity="at-risk"} > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: 'The next upgrade or reboot will harm {{ or $labels.node $labels.instance }} ({{ $labels.rule }}).'
          description: Run `kubeadm-patcher preflight` there. `adopt` keeps hand edits.

      - alert: KubeadmSettingsPending
        expr: kubeadm_patcher_pending_settings > 0
        for: 1d
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.component }} on {{ or $labels.node $labels.instance }} is behind the stored configuration.'
          description: Run `kubeadm-patcher apply --restart` there.

      - alert: KubeadmCertificateExpiring
        # The kubelet rotates its own. One that it does not is a finding.
        expr: kubeadm_patcher_certificate_expiry_timestamp_seconds{owner!~"kubelet-.*"} - time() < 7 * 86400
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.file }} on {{ or $labels.node $labels.instance }} has less than a week left.'
          description: Run `kubeadm-patcher preflight` there, which gives the commands that renew it.

      - alert: KubeadmNodeNotChecked
        expr: kubeadm_patcher_findings{severity="unknown"} > 0 or kubeadm_patcher_status{status="failed"} == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.node $labels.instance }} cannot be checked.'
          description: Run `kubeadm-patcher preflight` there, or `kubeadm-patcher fleet status`.

      - alert: KubeadmPatcherMetricsStale
        expr: time() - kubeadm_patcher_report_timestamp_seconds > 3600 or absent(kubeadm_patcher_report_timestamp_seconds)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The metrics of kubeadm-patcher are stale or missing on {{ or $labels.instance "every node" }}.'
          description: See `systemctl status kubeadm-patcher-metrics.timer kubeadm-patcher-metrics.service` there.
