# Deletes one item of a custom resource's list. kustomize would wipe the list instead.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
spec:
  groups:
  - $patch: delete
    name: latency
