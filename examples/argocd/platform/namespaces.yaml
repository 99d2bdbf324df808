apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop-production
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop-staging
