apiVersion: v1
kind: ConfigMap
metadata: { name: part }
data: { size: small }
