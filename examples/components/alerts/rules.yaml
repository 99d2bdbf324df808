apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
spec:
  groups:
  - name: availability
    rules:
    - alert: WebDown
      expr: absent(up{job="web"} == 1)
  - name: latency
    rules:
    - alert: WebSlow
      expr: web_request_seconds{quantile="0.99"} > 1
