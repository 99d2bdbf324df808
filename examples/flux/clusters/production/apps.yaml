apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  dependsOn:
    - name: infrastructure
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./apps/shop
  targetNamespace: shop
  postBuild:
    substituteFrom:
      - kind: ConfigMap
        name: cluster-settings
  images:
    - name: registry.example.com/shop
      newTag: 1.4.2
  patches:
    - patch: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: debug
        $patch: delete
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: sample-data
        $patch: delete
