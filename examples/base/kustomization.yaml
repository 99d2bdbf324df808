apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- deployment.yaml
- service.yaml
labels:
- includeSelectors: true
  pairs:
    app.kubernetes.io/name: web
configMapGenerator:
- name: web-config
  literals:
  - LOG_LEVEL=info
