# Two replicas, of which one schedules. Set the image to the one that you have built and pushed.
apiVersion: apps/v1
kind: Deployment
metadata: {name: accelsched, namespace: accelsched}
spec:
  replicas: 2
  selector:
    matchLabels: {app: accelsched}
  template:
    metadata:
      labels: {app: accelsched}
    spec:
      serviceAccountName: accelsched
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: accelsched}
      containers:
        - name: accelsched-kube
          image: registry.example/accelsched-kube
          args: ["--listen=0.0.0.0:8080", "--levels=topology.kubernetes.io/zone"]
          ports: [{name: metrics, containerPort: 8080}]
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
