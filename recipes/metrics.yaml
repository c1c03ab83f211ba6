# Lets Prometheus reach the control plane's metrics from other nodes. docs/recipes.md says how to use this file.
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
controllerManager:
  extraArgs:
    # https://NODE:10257/metrics, with a token that may get /metrics. It fails the CIS check 1.3.7.
    - { name: bind-address, value: 0.0.0.0 }
scheduler:
  extraArgs:
    # https://NODE:10259/metrics, likewise. It fails the CIS check 1.4.2.
    - { name: bind-address, value: 0.0.0.0 }
etcd:
  local:
    extraArgs:
      # http://NODE:2381/metrics. It asks for no credentials, and serves none of etcd's data. Put a firewall before it.
      - { name: listen-metrics-urls, value: 'http://0.0.0.0:2381' }
