terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "3.1.0" }
  }
}

resource "kubernetes_manifest" "team" {
  manifest = {
    apiVersion = "v1"
    kind       = "ResourceQuota"
    metadata   = { name = "team", namespace = "711930d" }
    spec       = { hard = { "requests.memory" = "1.5Gi" } }
  }
}

resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings", namespace = "711930d" }
    data       = { mode = "on" }
  }
}
