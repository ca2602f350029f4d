# The controller's namespace and account, with only the rights that it uses.
apiVersion: v1
kind: Namespace
metadata: {name: accelsched}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: accelsched, namespace: accelsched}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: accelsched}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceslices]
    verbs: [list, watch]
  # To nominate a node, and then to pin the pod and lift its gate.
  - {apiGroups: [""], resources: [pods, pods/status], verbs: [patch]}
  # To undo a gang that stays part bound.
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  # Only for --preempt and --backfill trial.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  # Only for GPUs through DRA.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaims/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: accelsched}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: accelsched}
subjects: [{kind: ServiceAccount, name: accelsched, namespace: accelsched}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: accelsched, namespace: accelsched}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [accelsched-queues], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [accelsched-kube]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: accelsched, namespace: accelsched}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: accelsched}
subjects: [{kind: ServiceAccount, name: accelsched, namespace: accelsched}]
