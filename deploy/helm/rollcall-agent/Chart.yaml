apiVersion: v2
name: rollcall-agent
description: Sends a member cluster's heartbeats to rollcall's hub.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.28.0-0'
