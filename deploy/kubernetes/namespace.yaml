apiVersion: v1
kind: Namespace
metadata:
  name: nvmescope
  labels:
    # No stricter Pod Security level allows hostNetwork, hostPath or SYS_ADMIN.
    pod-security.kubernetes.io/enforce: privileged
