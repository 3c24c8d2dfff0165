version: v2
plugins:
  - { local: protoc-gen-es, out: src, opt: target=ts }
