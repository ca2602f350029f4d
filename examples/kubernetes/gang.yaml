# Four pods of eight GPUs, which start together or not at all.
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    metadata:
      labels: {accelsched/queue: research}
      annotations: {accelsched/limit: 2h}
    spec:
      restartPolicy: Never
      # Not needed where gate-policy.yaml adds it.
      schedulingGates: [{name: accelsched/gate}]
      containers:
        - name: worker
          image: debian:12-slim
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 8}
