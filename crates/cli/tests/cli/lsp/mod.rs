//! `krustomize lsp`, driven through its protocol.

mod actions;
mod client;
mod completion;
mod diagnostics;
mod navigation;
mod neovim;
mod safety;
mod values;

/// A base with two overlays.
const SHOP: &str = "
-- base/kustomization.yaml
resources:
- web.yaml
configMapGenerator:
- name: settings
  literals: [LOG=info]
secretGenerator:
- name: login
  literals: [PASSWORD=hunter2canary]
-- base/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: shop/web:1.0
        args: [--quiet]
        envFrom:
        - configMapRef:
            name: settings
        resources:
          limits:
            memory: 1Gi
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  ports:
  - port: 80
-- prod/kustomization.yaml
resources:
- ../base
namePrefix: prod-
patches:
- path: scale.yaml
images:
- name: shop/web
  newTag: '2.0'
-- prod/scale.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 5
-- dev/kustomization.yaml
resources:
- ../base
patches:
- target:
    kind: Service
    name: web
  patch: |
    - op: replace
      path: /spec/ports/0/port
      value: 8080";

/// A Flux cluster with a variable, and an Argo CD Application.
const FLEET: &str = "
-- clusters/main/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute:
      domain: example.com
-- apps/kustomization.yaml
resources: [site.yaml]
-- apps/site.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: site, namespace: default}
data:
  url: https://shop.${domain}/
-- argo/tools.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: tools, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: tools}
  source:
    repoURL: https://git.example.com/fleet
    path: tools
-- tools/kustomization.yaml
resources: []
-- krustomize.toml
[paths.argo]
local-sources = { 'https://git.example.com/fleet' = '.' }";
