# Who did what, without the bodies, so that no Secret reaches the log.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # Probes and heartbeats would drown all the rest.
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*]
  - level: None
    userGroups: ['system:nodes']
    resources: [{ group: coordination.k8s.io, resources: [leases] }]
  - level: None
    users: ['system:kube-controller-manager', 'system:kube-scheduler', 'system:apiserver']
    resources: [{ group: coordination.k8s.io, resources: [leases] }]
  - level: Metadata
