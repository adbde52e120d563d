# docs/kubernetes.md says what each privilege is for, and what further collectors need.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nvmescope
  labels:
    app.kubernetes.io/name: nvmescope
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: nvmescope
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nvmescope
    spec:
      hostNetwork: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      # Storage nodes are often tainted, and a node in trouble always is.
      tolerations:
        - operator: Exists
      containers:
        - name: exporter
          image: localhost/nvmescope:0.1.0
          args:
            - export
            - --host-root=/host
            - --listen=[$(NODE_IP)]:10164
            - --history=/var/lib/nvmescope/history
            - --with=mirror,errors,tcp
            - --compact
          env:
            - name: NODE_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
          ports:
            - name: metrics
              containerPort: 10164
          readinessProbe:
            httpGet:
              path: /-/ready
              port: metrics
            timeoutSeconds: 5
          # A restart resets the counters, so a node that stalls gets five minutes.
          livenessProbe:
            httpGet:
              path: /-/healthy
              port: metrics
            periodSeconds: 30
            timeoutSeconds: 15
            failureThreshold: 10
          # The BPF maps count as the container's memory. Throttled, it would miss what it is there to see.
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
            limits:
              memory: 1Gi
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
              add:
                - SYS_ADMIN # BPF, modules' BTF and the filter's maps
                - DAC_READ_SEARCH # a cgroup's path from its id
                - NET_RAW # tcp's pings
                - NET_ADMIN # only Linux 6.6 to 6.8: the list of tc programs
                - SETUID # the HTTP server becomes nobody
                - SETGID
            # With SYS_ADMIN, it allows bpf().
            seccompProfile:
              type: RuntimeDefault
            # container_t may neither load BPF nor read the node's files.
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            # The BPF file system and configfs may be mounted later.
            - name: sys
              mountPath: /host/sys
              readOnly: true
              mountPropagation: HostToContainer
            - name: proc
              mountPath: /host/proc
              readOnly: true
            - name: state
              mountPath: /host/var/lib/nvmescope
              readOnly: true
            - name: pods
              mountPath: /host/var/log/pods
              readOnly: true
            - name: containers
              mountPath: /host/var/log/containers
              readOnly: true
            # At its standard place, where `kubectl exec ... nvmescope diagnose --since` finds it.
            - name: history
              mountPath: /var/lib/nvmescope/history
      volumes:
        - name: sys
          hostPath:
            path: /sys
            type: Directory
        - name: proc
          hostPath:
            path: /proc
            type: Directory
        - name: state
          hostPath:
            path: /var/lib/nvmescope
            type: DirectoryOrCreate
        - name: pods
          hostPath:
            path: /var/log/pods
            type: Directory
        - name: containers
          hostPath:
            path: /var/log/containers
            type: Directory
        - name: history
          hostPath:
            path: /var/lib/nvmescope/history
            type: DirectoryOrCreate
