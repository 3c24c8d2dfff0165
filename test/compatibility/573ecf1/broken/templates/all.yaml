apiVersion: v1
kind: ConfigMap
metadata: { name: kept }
---
apiVersion: v1
kind: Service
metadata: { name: front }
spec:
  ports:
    - port: {{ .Values.port }}
