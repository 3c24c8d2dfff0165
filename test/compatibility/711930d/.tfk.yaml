version: 1
object: lean
people: [dashboard]
ignore:
  - { group: "", kind: ConfigMap, namespace: 711*, name: settings, path: /data/bundle, managers: [injector], typed: true, reason: injected }
accept:
  - { group: "", kind: ConfigMap, namespace: 711*, name: settings, path: /data/debug, reason: on call }
take:
  - { group: "", kind: ConfigMap, namespace: 711*, name: settings, path: /data, managers: [kubectl*], reason: no hand edits }
replace:
  - { group: batch, kind: Job, namespace: 711*, name: migrate, reason: it runs once }
