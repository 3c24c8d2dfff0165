terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = ">= 2.21.1" }
  }
}

variable "namespace" {
  default = "default"
}

# A definition and a resource of its kind, in one apply. The provider alone cannot plan this.
resource "kubernetes_manifest" "definition" {
  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "backups.example.com" }
    spec = {
      group = "example.com"
      scope = "Namespaced"
      names = { kind = "Backup", plural = "backups" }
      versions = [{
        name    = "v1"
        served  = true
        storage = true
        schema = { openAPIV3Schema = {
          type       = "object"
          properties = { spec = { type = "object", properties = { schedule = { type = "string" } } } }
        } }
      }]
    }
  }
}

resource "kubernetes_manifest" "backup" {
  depends_on = [kubernetes_manifest.definition]
  manifest = {
    apiVersion = "example.com/v1"
    kind       = "Backup"
    metadata   = { name = "nightly", namespace = var.namespace }
    spec       = { schedule = "0 3 * * *" }
  }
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
