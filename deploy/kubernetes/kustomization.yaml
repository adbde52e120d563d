apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nvmescope
resources:
  - namespace.yaml
  - daemonset.yaml
  - podmonitor.yaml
