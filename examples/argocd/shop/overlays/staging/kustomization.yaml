resources:
  - ../../base
images:
  - name: registry.example.com/shop
    newTag: 1.5.0
