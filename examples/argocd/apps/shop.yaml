apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/shop/gitops.git
        revision: main
        directories:
          - path: shop/overlays/*
  template:
    metadata:
      name: shop-{{ .path.basename }}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/shop/gitops.git
        targetRevision: main
        path: "{{ .path.path }}"
        kustomize:
          commonAnnotations:
            example.com/environment: "{{ .path.basename }}"
      destination:
        name: in-cluster
        namespace: shop-{{ .path.basename }}
      syncPolicy:
        automated:
          prune: true
