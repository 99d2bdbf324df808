apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-staging
resources:
- ../../base
components:
- ../../components/alerts
configMapGenerator:
- name: web-config
  behavior: merge
  literals:
  - LOG_LEVEL=debug
patches:
- path: no-latency-alerts.yaml
