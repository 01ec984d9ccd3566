apiVersion: v2
name: berth
description: A live placement map, alerts and admission warnings for Kubernetes.
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
