apiVersion: v1
kind: ConfigMap
metadata: {name: accelsched-queues, namespace: accelsched}
data:
  queues.yaml: |
    - name: research
      guarantee: {nvidia.com/gpu: 16}
      limit: {nvidia.com/gpu: 32}
    - name: serving
      weight: 2
      guarantee: {nvidia.com/gpu: 8}
      namespaces: [serving]
