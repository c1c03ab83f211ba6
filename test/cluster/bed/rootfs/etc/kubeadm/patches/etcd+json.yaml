# etcd 3.4 has no /livez or /readyz.
- { op: replace, path: /spec/containers/0/livenessProbe/httpGet/path, value: /health }
- { op: replace, path: /spec/containers/0/readinessProbe/httpGet/path, value: /health }
- { op: replace, path: /spec/containers/0/startupProbe/httpGet/path, value: /health }
