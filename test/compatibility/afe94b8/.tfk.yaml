version: 1
ignore:
  - { group: "", kind: Secret, namespace: afe*, name: app, path: /stringData/bundle }
