apiVersion: kubeadm.k8s.io/v1beta4
kind: UpgradeConfiguration
apply:
  etcdUpgrade: false
  imagePullPolicy: Never
  ignorePreflightErrors: [CreateJob, SystemVerification, CoreDNSUnsupportedPlugins, CoreDNSMigration]
  skipPhases: [addon]
node:
  etcdUpgrade: false
  imagePullPolicy: Never
  ignorePreflightErrors: [SystemVerification]
  skipPhases: [addon]
