terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = ">= 2.21.1" }
  }
}

variable "namespace" {
  default = "default"
}

# The API server stores 1.5Gi as 1536Mi.
resource "kubernetes_manifest" "quota" {
  manifest = {
    apiVersion = "v1"
    kind       = "ResourceQuota"
    metadata   = { name = "team", namespace = var.namespace }
    spec       = { hard = { "requests.memory" = "1.5Gi" } }
  }
}

# The API server folds stringData into data, and never returns it.
resource "kubernetes_manifest" "login" {
  manifest = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "login", namespace = var.namespace }
    stringData = { user = "demo" }
  }
}
