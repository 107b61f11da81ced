# Written from the source by `npx vitest run test/deploy/copies.test.ts -u`.
platforms:
  native:
    defaultMode: enforce
    modes:
      observe:
        always:
          - { group: rollcall.dev, resource: clusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
      mark:
        always:
          - { group: rollcall.dev, resource: clusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: rollcall.dev, resource: clusters, verbs: [ patch ] }
          - { group: rollcall.dev, resource: clusters/status, verbs: [ patch ] }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: default }
          - { group: "", resource: namespaces, verbs: [ get, list, watch, create, patch, delete ] }
      enforce:
        always:
          - { group: rollcall.dev, resource: clusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: rollcall.dev, resource: clusters, verbs: [ patch ] }
          - { group: rollcall.dev, resource: clusters/status, verbs: [ patch ] }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: default }
          - { group: "", resource: namespaces, verbs: [ get, list, watch, create, patch, delete ] }
  ocm:
    defaultMode: observe
    modes:
      observe:
        always:
          - { group: cluster.open-cluster-management.io, resource: managedclusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: coordination.k8s.io, resource: leases, name: managed-cluster-lease, verbs: [ get, list, watch ] }
          - { group: work.open-cluster-management.io, resource: manifestworks, verbs: [ get, list, watch ] }
          - { group: cluster.open-cluster-management.io, resource: placements, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: placementdecisions, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: managedclustersets, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: managedclustersetbindings, verbs: [ list ] }
      mark:
        always:
          - { group: cluster.open-cluster-management.io, resource: managedclusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: cluster.open-cluster-management.io, resource: managedclusters, verbs: [ patch ] }
          - { group: cluster.open-cluster-management.io, resource: managedclusters/status, verbs: [ patch ] }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: default }
          - { group: coordination.k8s.io, resource: leases, name: managed-cluster-lease, verbs: [ get, list, watch ] }
          - { group: work.open-cluster-management.io, resource: manifestworks, verbs: [ get, list, watch ] }
          - { group: cluster.open-cluster-management.io, resource: placements, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: placementdecisions, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: managedclustersets, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: managedclustersetbindings, verbs: [ list ] }
        mirrorLeases:
          - { group: coordination.k8s.io, resource: leases, name: managed-cluster-lease, verbs: [ patch ] }
          - { group: coordination.k8s.io, resource: leases, verbs: [ create ] }
      enforce:
        always:
          - { group: cluster.open-cluster-management.io, resource: managedclusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: cluster.open-cluster-management.io, resource: managedclusters, verbs: [ patch ] }
          - { group: cluster.open-cluster-management.io, resource: managedclusters/status, verbs: [ patch ] }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: default }
          - { group: coordination.k8s.io, resource: leases, name: managed-cluster-lease, verbs: [ get, list, watch ] }
          - { group: work.open-cluster-management.io, resource: manifestworks, verbs: [ get, list, watch ] }
          - { group: cluster.open-cluster-management.io, resource: placements, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: placementdecisions, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: managedclustersets, verbs: [ list ] }
          - { group: cluster.open-cluster-management.io, resource: managedclustersetbindings, verbs: [ list ] }
        mirrorLeases:
          - { group: coordination.k8s.io, resource: leases, name: managed-cluster-lease, verbs: [ patch ] }
          - { group: coordination.k8s.io, resource: leases, verbs: [ create ] }
        guard:
          - { group: coordination.k8s.io, resource: leases, namespace: kube-system, name: rollcall-guard, verbs: [ get, patch ] }
          - { group: coordination.k8s.io, resource: leases, namespace: kube-system, verbs: [ create ] }
          - { group: admissionregistration.k8s.io, resource: validatingadmissionpolicies, name: rollcall-guard, verbs: [ get ] }
          - { group: admissionregistration.k8s.io, resource: validatingadmissionpolicybindings, name: rollcall-guard, verbs: [ get ] }
  karmada:
    defaultMode: observe
    modes:
      observe:
        always:
          - { group: cluster.karmada.io, resource: clusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: coordination.k8s.io, resource: leases, namespace: karmada-cluster, verbs: [ get, list, watch ] }
          - { group: work.karmada.io, resource: resourcebindings, verbs: [ list ] }
          - { group: work.karmada.io, resource: clusterresourcebindings, verbs: [ list ] }
      mark:
        always:
          - { group: cluster.karmada.io, resource: clusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: cluster.karmada.io, resource: clusters, verbs: [ patch ] }
          - { group: cluster.karmada.io, resource: clusters/status, verbs: [ patch ] }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: default }
          - { group: coordination.k8s.io, resource: leases, namespace: karmada-cluster, verbs: [ get, list, watch ] }
          - { group: work.karmada.io, resource: resourcebindings, verbs: [ list ] }
          - { group: work.karmada.io, resource: clusterresourcebindings, verbs: [ list ] }
        mirrorLeases:
          - { group: coordination.k8s.io, resource: leases, namespace: karmada-cluster, verbs: [ patch ] }
          - { group: coordination.k8s.io, resource: leases, namespace: karmada-cluster, verbs: [ create ] }
        manageLifecycle:
          - { group: "", resource: namespaces, verbs: [ get, list, watch, create, delete ] }
          - { group: work.karmada.io, resource: works, verbs: [ list, patch ] }
      enforce:
        always:
          - { group: cluster.karmada.io, resource: clusters, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: cluster.karmada.io, resource: clusters, verbs: [ patch ] }
          - { group: cluster.karmada.io, resource: clusters/status, verbs: [ patch ] }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: default }
          - { group: coordination.k8s.io, resource: leases, namespace: karmada-cluster, verbs: [ get, list, watch ] }
          - { group: work.karmada.io, resource: resourcebindings, verbs: [ list ] }
          - { group: work.karmada.io, resource: clusterresourcebindings, verbs: [ list ] }
        mirrorLeases:
          - { group: coordination.k8s.io, resource: leases, namespace: karmada-cluster, verbs: [ patch ] }
          - { group: coordination.k8s.io, resource: leases, namespace: karmada-cluster, verbs: [ create ] }
        manageLifecycle:
          - { group: "", resource: namespaces, verbs: [ get, list, watch, create, delete ] }
          - { group: work.karmada.io, resource: works, verbs: [ list, patch ] }
  gardener:
    defaultMode: observe
    modes:
      observe:
        always:
          - { group: core.gardener.cloud, resource: seeds, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: coordination.k8s.io, resource: leases, namespace: gardener-system-seed-lease, verbs: [ get, list, watch ] }
          - { group: core.gardener.cloud, resource: shoots, verbs: [ list ] }
      mark:
        always:
          - { group: core.gardener.cloud, resource: seeds, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: core.gardener.cloud, resource: seeds, verbs: [ patch ] }
          - { group: core.gardener.cloud, resource: seeds/status, verbs: [ patch ] }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: default }
          - { group: coordination.k8s.io, resource: leases, namespace: gardener-system-seed-lease, verbs: [ get, list, watch ] }
          - { group: core.gardener.cloud, resource: shoots, verbs: [ list ] }
        mirrorLeases:
          - { group: coordination.k8s.io, resource: leases, namespace: gardener-system-seed-lease, verbs: [ patch ] }
          - { group: coordination.k8s.io, resource: leases, namespace: gardener-system-seed-lease, verbs: [ create ] }
      enforce:
        always:
          - { group: core.gardener.cloud, resource: seeds, verbs: [ get, list, watch ] }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: core.gardener.cloud, resource: seeds, verbs: [ patch ] }
          - { group: core.gardener.cloud, resource: seeds/status, verbs: [ patch ] }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: default }
          - { group: coordination.k8s.io, resource: leases, namespace: gardener-system-seed-lease, verbs: [ get, list, watch ] }
          - { group: core.gardener.cloud, resource: shoots, verbs: [ list ] }
          - { group: core.gardener.cloud, resource: shoots/status, verbs: [ patch ] }
        mirrorLeases:
          - { group: coordination.k8s.io, resource: leases, namespace: gardener-system-seed-lease, verbs: [ patch ] }
          - { group: coordination.k8s.io, resource: leases, namespace: gardener-system-seed-lease, verbs: [ create ] }
  argocd:
    defaultMode: observe
    modes:
      observe:
        always:
          - { group: "", resource: secrets, verbs: [ get, list, watch ], namespace: argocd }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
      mark:
        always:
          - { group: "", resource: secrets, verbs: [ get, list, watch ], namespace: argocd }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: "", resource: secrets, verbs: [ patch ], namespace: argocd }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: argocd }
      enforce:
        always:
          - { group: "", resource: secrets, verbs: [ get, list, watch ], namespace: argocd }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-pause }
          - { group: "", resource: configmaps, verbs: [ get, list, watch ], namespace: kube-system, name: rollcall-approvals }
          - { group: "", resource: namespaces, verbs: [ get ], name: kube-system }
          - { group: "", resource: secrets, verbs: [ patch ], namespace: argocd }
          - { group: events.k8s.io, resource: events, verbs: [ create ], namespace: argocd }
argocd:
  - { group: "", resource: secrets, verbs: [ list, watch, patch ], namespace: argocdNamespace }
profiles:
  - { group: multicluster.x-k8s.io, resource: clusterprofiles, verbs: [ list, watch, create, patch, delete ], namespace: publishClusterProfiles }
  - { group: multicluster.x-k8s.io, resource: clusterprofiles/status, verbs: [ patch ], namespace: publishClusterProfiles }
witness: { group: "", resource: secrets, verbs: [ get ], namespace: each }
