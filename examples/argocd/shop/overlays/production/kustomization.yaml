resources:
  - ../../base
images:
  - name: registry.example.com/shop
    newTag: 1.4.2
replicas:
  - name: shop
    count: 5
