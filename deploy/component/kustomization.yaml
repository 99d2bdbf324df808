# Runs krustomize-controller in Flux's Deployment, and in its shards. All else about them stays.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      group: apps
      kind: Deployment
      name: kustomize-controller(-.+)?
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: any
      spec:
        template:
          spec:
            containers:
              - name: manager
                image: krustomize-controller:0.1.0
