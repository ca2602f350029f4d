# Adds the gate to the new pods that ask for GPUs, have claims or are in a group, in each namespace
# that has the label accelsched/managed=true. Kubernetes 1.34 and 1.35 need the feature gate
# MutatingAdmissionPolicy, and --runtime-config=admissionregistration.k8s.io/v1beta1=true.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: accelsched-gate}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    namespaceSelector:
      matchLabels: {accelsched/managed: "true"}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
    - name: has-no-node
      expression: object.spec.?nodeName.orValue('') == ''
    - name: is-no-daemon
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(it, it.kind == 'DaemonSet')"
    - name: has-no-gate-yet
      expression: "!object.spec.?schedulingGates.orValue([]).exists(it, it.name == 'accelsched/gate')"
    - name: wants-gpus-or-is-in-a-group
      expression: >-
        (object.spec.containers + object.spec.?initContainers.orValue([]))
            .exists(it, 'nvidia.com/gpu' in it.?resources.?limits.orValue({})) ||
        has(object.spec.resourceClaims) ||
        ['accelsched/group', 'kueue.x-k8s.io/pod-group-name', 'scheduling.x-k8s.io/pod-group',
         'pod-group.scheduling.sigs.k8s.io/name'].exists(key, key in object.metadata.?labels.orValue({}))
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{spec: Object.spec{schedulingGates: [Object.spec.schedulingGates{name: 'accelsched/gate'}]}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: accelsched-gate}
spec: {policyName: accelsched-gate}
