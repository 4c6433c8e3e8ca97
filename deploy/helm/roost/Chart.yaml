apiVersion: v2
name: roost
description: Managed hosting for Hermes agents
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.33.0-0'
