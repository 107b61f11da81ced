# Written from the source by `npx vitest run test/deploy/copies.test.ts -u`.
orphans:
  - { group: work.open-cluster-management.io, resource: appliedmanifestworks, verbs: [ get, list, watch, patch, delete ] }
  - { group: work.open-cluster-management.io, resource: appliedmanifestworks/status, verbs: [ patch ] }
klusterlet:
  - { group: operator.open-cluster-management.io, resource: klusterlets, verbs: [ get ] }
  - { group: "", resource: secrets, namespace: open-cluster-management-agent, name: hub-kubeconfig-secret, verbs: [ get ] }
watchNodeAgents:
  - { group: coordination.k8s.io, resource: leases, namespace: kube-system, verbs: [ get, list, watch ] }
nodeAgent:
  - { group: "", resource: nodes, verbs: [ get ] }
  - { group: coordination.k8s.io, resource: leases, namespace: kube-system, verbs: [ create, patch ] }
