# Written from the source by `npx vitest run test/deploy/copies.test.ts -u`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.rollcall.dev
spec:
  group: rollcall.dev
  scope: Cluster
  names:
    plural: clusters
    singular: cluster
    shortNames:
      - rcc
    kind: Cluster
    listKind: ClusterList
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: State
          type: string
          jsonPath: .metadata.labels.rollcall\.dev/state
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Since
          type: date
          jsonPath: .status.conditions[?(@.type=="Ready")].lastTransitionTime
        - name: Eviction due
          type: string
          jsonPath: .status.evictionDueTime
        - name: Waiting
          type: string
          priority: 1
          jsonPath: .metadata.annotations.rollcall\.dev/eviction-waiting
        - name: Accepted
          type: boolean
          priority: 1
          jsonPath: .spec.accepted
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A member cluster whose heartbeats rollcall watches.
          properties:
            spec:
              type: object
              default: {}
              description: Durations are Go's, such as 90s. One that is left out is the hub's.
              x-kubernetes-validations:
                - rule: "!has(self.agentless) || !self.agentless || has(self.apiServer)"
                  message: agentless needs apiServer
              properties:
                accepted:
                  type: boolean
                  default: true
                  description: While false, the agent does not beat and no countdown runs.
                heartbeatInterval:
                  type: string
                  description: How often agents beat. They add up to 25% jitter.
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)] || self == '' || self.trim().matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self.trim()) >= duration('100ms') && duration(self.trim()) <= duration('87600h')
                      optionalOldSelf: true
                      message: must be a duration from 100ms to 87600h, such as 90s, 5m or 24h
                gracePeriod:
                  type: string
                  description: Silence before a cluster is Unknown. At least three intervals.
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)] || self == '' || self.trim().matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self.trim()) >= duration('300ms') && duration(self.trim()) <= duration('87600h')
                      optionalOldSelf: true
                      message: must be a duration from 300ms to 87600h, such as 90s, 5m or 24h
                startupGracePeriod:
                  type: string
                  description: The same for a cluster never heard, from when the hub first sees it accepted.
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)] || self == '' || self.trim().matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self.trim()) >= duration('300ms') && duration(self.trim()) <= duration('87600h')
                      optionalOldSelf: true
                      message: must be a duration from 300ms to 87600h, such as 90s, 5m or 24h
                evictionDelay:
                  type: string
                  description: From the verdict that ends Ready to eviction, or never.
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)] || self == '' || self.trim().lowerAscii() == 'never' || self.trim().matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self.trim()) >= duration('0s') && duration(self.trim()) <= duration('87600h')
                      optionalOldSelf: true
                      message: must be a duration from 0s to 87600h, such as 90s, 5m or 24h, or never
                failureThreshold:
                  type: string
                  description: How long a Ready cluster must report ill health before Ready is False.
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)] || self == '' || self.trim().matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self.trim()) >= duration('0s') && duration(self.trim()) <= duration('87600h')
                      optionalOldSelf: true
                      message: must be a duration from 0s to 87600h, such as 90s, 5m or 24h
                recoveryThreshold:
                  type: string
                  description: How long it must report good health before Ready is True again.
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)] || self == '' || self.trim().matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self.trim()) >= duration('0s') && duration(self.trim()) <= duration('87600h')
                      optionalOldSelf: true
                      message: must be a duration from 0s to 87600h, such as 90s, 5m or 24h
                orphanEvictionDelay:
                  type: string
                  description: From finding an orphaned work to deleting it, or never.
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)] || self == '' || self.trim().lowerAscii() == 'never' || self.trim().matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self.trim()) >= duration('0s') && duration(self.trim()) <= duration('87600h')
                      optionalOldSelf: true
                      message: must be a duration from 0s to 87600h, such as 90s, 5m or 24h, or never
                agentDownDelay:
                  type: string
                  description: From that verdict to the eviction of a cluster that a witness can still reach, or never.
                  maxLength: 256
                  x-kubernetes-validations:
                    - rule: dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)] || self == '' || self.trim().lowerAscii() == 'never' || self.trim().matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self.trim()) >= duration('0s') && duration(self.trim()) <= duration('87600h')
                      optionalOldSelf: true
                      message: must be a duration from 0s to 87600h, such as 90s, 5m or 24h, or never
                agentless:
                  type: boolean
                  description: The cluster runs no agent, so the hub probes apiServer in every interval.
                apiServer:
                  type: object
                  description: Where the hub asks the cluster's API server whether it is alive, before an eviction.
                  required:
                    - url
                  properties:
                    url:
                      type: string
                      maxLength: 2048
                      description: Such as https://api.example.com:6443.
                      x-kubernetes-validations:
                        - rule: self.lowerAscii().startsWith('https://')
                          message: must begin with https://
                    caBundle:
                      type: string
                      description: "The CA that signed the API server's certificate: PEM, or PEM in base64."
                    secretRef:
                      type: object
                      description: A Secret with credentials for the cluster. Without one the hub asks anonymously.
                      required:
                        - namespace
                        - name
                      properties:
                        namespace:
                          type: string
                          minLength: 1
                        name:
                          type: string
                          minLength: 1
                taints:
                  type: array
                  description: rollcall adds and removes its own three, and keeps anyone else's.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - key
                    - effect
                  items:
                    type: object
                    required:
                      - key
                      - effect
                    properties:
                      key:
                        type: string
                      value:
                        type: string
                      effect:
                        type: string
                      timeAdded:
                        type: string
                        format: date-time
            status:
              type: object
              properties:
                conditions:
                  type: array
                  description: Ready is absent until the first verdict.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                        format: int64
                clusterId:
                  type: string
                  description: The id of the cluster that this name is bound to.
                evictionDueTime:
                  type: string
                  format: date-time
                  description: When the eviction delay ends, while one runs.
                standing:
                  type: object
                  description: The hub's own record, from which a lost workflow is rebuilt. Not for editing.
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-map-type: atomic
