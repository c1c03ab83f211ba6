# The settings of the CIS Kubernetes Benchmark 1.12 that kubeadm can hold, and that are safe for any cluster.
# Each number is that of a check. docs/recipes.md says how to use this file.
#
# Left out, and why:
#   1.2.5    kubelet-certificate-authority stops `kubectl logs` and `exec`, until each kubelet has a certificate from
#            that CA. Somebody has to approve those every year. docs/recipes.md has the steps.
#   1.2.1    anonymous-auth=false breaks kubeadm's probes, and a join by token.
#   1.2.3    DenyServiceExternalIPs refuses Services that you may need.
#   1.2.9    EventRateLimit needs a config file, with limits that fit your cluster.
#   1.2.11   AlwaysPullImages stops pods whose images were loaded by hand, and all new pods while the registry is down.
#   1.2.27   Encryption at rest takes several steps, in order. docs/recipes.md has them.
#   4.2.13   podPidsLimit, and 4.2.14, seccompDefault, can stop workloads. Try them with `set kubelet --local` first.
#   1.1.12   The owner of etcd's data, and 4.1.1 and 4.1.9, the modes of the kubelet's files, are no settings of kubeadm's.
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
apiServer:
  extraArgs:
    # 1.2.15
    - { name: profiling, value: 'false' }
    # 1.2.16 to 1.2.19. The logs take up to 1.1 GB.
    - { name: audit-policy-file, value: /etc/kubernetes/audit/policy.yaml }
    - { name: audit-log-path, value: /var/log/kubernetes/audit.log }
    - { name: audit-log-maxage, value: '30' }
    - { name: audit-log-maxbackup, value: '10' }
    - { name: audit-log-maxsize, value: '100' }
    # 1.2.29
    - name: tls-cipher-suites
      value: TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
    # 1.2.30. A client that never reads its token again fails after an hour. Check first that the API server's metric
    # serviceaccount_stale_tokens_total is 0.
    - { name: service-account-extend-token-expiration, value: 'false' }
controllerManager:
  extraArgs:
    # 1.3.1
    - { name: terminated-pod-gc-threshold, value: '1000' }
    # 1.3.2
    - { name: profiling, value: 'false' }
scheduler:
  extraArgs:
    # 1.4.1
    - { name: profiling, value: 'false' }
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# 4.2.12
tlsCipherSuites:
  - TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
  - TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
  - TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
  - TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
  - TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305
  - TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
