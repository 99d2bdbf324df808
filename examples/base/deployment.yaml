apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - name: app
        image: registry.example.com/shop/web
        ports:
        - name: http
          containerPort: 8080
        envFrom:
        - configMapRef:
            name: web-config
