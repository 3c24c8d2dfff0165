terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "3.1.0" }
  }
}

variable "mode" { default = "on" }

resource "kubernetes_manifest" "team" {
  manifest = {
    apiVersion = "v1"
    kind       = "ResourceQuota"
    metadata   = { name = "team", namespace = "afe94b8" }
    spec       = { hard = { "requests.memory" = "1.5Gi" } }
  }
}

resource "kubernetes_manifest" "app" {
  manifest = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "app", namespace = "afe94b8" }
    stringData = { mode = var.mode, bundle = "placeholder" }
  }
}
