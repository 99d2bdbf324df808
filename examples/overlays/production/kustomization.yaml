apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
- ../../base
components:
- ../../components/alerts
images:
- name: registry.example.com/shop/web
  newTag: "1.10"
patches:
- path: capacity.yaml
