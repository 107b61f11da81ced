# Written from the source by `npx vitest run test/deploy/copies.test.ts -u`.
objects:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: rollcall-guard
    spec:
      failurePolicy: Ignore
      paramKind:
        apiVersion: coordination.k8s.io/v1
        kind: Lease
      matchConstraints:
        resourceRules:
          - apiGroups:
              - cluster.open-cluster-management.io
            apiVersions:
              - v1
            operations:
              - UPDATE
            resources:
              - managedclusters
      matchConditions:
        - name: governed
          expression: |-
            object.spec.?hubAcceptsClient.orValue(false) &&
            !has(object.metadata.deletionTimestamp) &&
            object.metadata.?labels[?'rollcall.dev/state'].orValue('') in ["ready","silent","unhealthy"] &&
            object.metadata.?annotations[?'rollcall.dev/standing'].orValue('').contains('"heard":true')
      validations:
        - message: rollcall decides when this cluster is dropped
          expression: |-
            object.spec.?taints.orValue([]).all(t,
              !(t.key in ["cluster.open-cluster-management.io/unreachable","cluster.open-cluster-management.io/unavailable"]) ||
              oldObject.spec.?taints.orValue([]).exists(o, o.key == t.key) ||
              timestamp(t.timeAdded) - timestamp(params.spec.renewTime) > duration(string(params.spec.leaseDurationSeconds) + 's'))
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: rollcall-guard
    spec:
      policyName: rollcall-guard
      validationActions:
        - Deny
      paramRef:
        name: rollcall-guard
        namespace: kube-system
        parameterNotFoundAction: Allow
