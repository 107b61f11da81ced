apiVersion: v2
name: rollcall-hub
description: Tells a Kubernetes hub which of its member clusters are alive, and evicts the ones that are not.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.29.0-0'
