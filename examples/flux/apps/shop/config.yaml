apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  url: https://shop.${domain}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: debug
data:
  logLevel: trace
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sample-data
data:
  products: teapot,kettle
